// Runs in each Node that a check starts, and reports a missing package that ends it.
process.on("uncaughtExceptionMonitor", (error) => {
  if (!["MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND"].includes(error?.code)) return;
  // Node gives the name only in its message. A path is the project's own file, and no package.
  const name = /^Cannot find (?:module|package) '(@?\w[\w-]*)/.exec(error.message)?.[1];
  try {
    if (name) require("fs").appendFileSync(`${process.env.HARNESS_REPORTS}/events`, `0\tmissing_modules\t${name}\n`);
  } catch {} // reporting must never be what breaks a test
});
