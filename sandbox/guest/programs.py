"""Tells the guard whether a program runs a file as code or reads it as data."""

import os
from contextlib import suppress

from . import procfs, shell_code


class Language:
    def __init__(self, endings: str = "", inline: str = "", script_after: str | None = "") -> None:
        self.endings = (*endings.split(), ".so")
        """How the names of its source files and libraries end."""
        self.inline = inline
        """The options that give a program as text, such as the c of `-c`."""
        self.script_after = script_after
        """The option that names a script. "" if the first file is the script, and None if no file is."""


_PYTHON = Language(".py .pyc .pth .pkl .pickle", inline="c")
_SHELL = Language(inline="c")
_LANGUAGES = {
    name: language
    for names, language in {
        "python pypy": _PYTHON,
        "sh bash dash ksh zsh": _SHELL,
        "node nodejs deno bun": Language(".js .mjs .cjs .ts .node .wasm", inline="ep"),
        "perl": Language(".pl .pm", inline="eE"),
        "ruby": Language(".rb", inline="e"),
        "php": Language(".php", inline="r"),
        "lua luajit": Language(".lua", inline="e"),
        "R": Language(".R .r", inline="e"),
        "julia": Language(".jl", inline="e"),
        "java": Language(".class .jar .java"),
        "make gmake": Language("/Makefile /makefile /GNUmakefile .mk", script_after="-f"),
        "awk gawk mawk sed jq": Language(".awk .sed .jq", script_after="-f"),
        "sqlite": Language(".sql", script_after=None),
        # A source file can have a compiler include any other file.
        "cc cc1plus clang as rustc": Language(),
    }.items()
    for name in names.split()
}


def _language_of(program: str) -> Language | None:
    return _LANGUAGES.get(os.path.basename(program).rstrip("0123456789.-"))


class Program:
    """What a process has been running since its last `execve`. Its forks share it."""

    def __init__(self, tid: int, command_line: bytes) -> None:
        self.executable = os.readlink(f"/proc/{tid}/exe")
        name, *self._arguments = os.fsdecode(command_line.removesuffix(b"\0")).split("\0")
        self._folder = os.readlink(f"/proc/{tid}/cwd")
        self._language = _language_of(self.executable) or _language_of(name)
        self.is_shell = self._language is _SHELL
        self.script: str | None = None
        self.texts: list[str] = []
        """Code that it was given on its command line."""
        self.stdin: str | None = None
        """Where its standard input comes from, if that is where its code comes from."""
        self.private_file: str | None = None
        """The last private file that it has read."""
        self.reports_code = False
        """Python and bash can be made to say when they run a file, so they are free to read one as text."""
        if self._language and not self._find_code(self._language):
            with suppress(OSError):
                self.stdin = os.readlink(f"/proc/{tid}/fd/0")
        self.shell_script = ""
        if self.is_shell:
            self.shell_script = procfs.text(self.script) if self.script else "".join(self.texts)

    def named_paths(self, after: str | None = None) -> list[str]:
        """Its arguments as paths: all of them, or those that follow the last `after`."""
        start = max((at + 1 for at, each in enumerate(self._arguments) if each == after), default=0)
        return [self._path(each.partition("::")[0]) for each in self._arguments[start:]]

    def runs(self, path: str) -> bool:
        """Whether to open this file is to run it."""
        if self.is_shell and not path.endswith(".so"):
            is_sourced = not self.reports_code and shell_code.may_source(self.shell_script, path)
            return is_sourced and not shell_code.only_assigns(procfs.text(path))
        if self._language is _PYTHON and self.reports_code and path.endswith(".py"):
            return False
        return self._language is not None and path.endswith(self._language.endings)

    def _path(self, argument: str) -> str:
        name = argument.partition("=")[2] if argument.startswith("-") else argument
        return os.path.realpath(os.path.join(self._folder, name)) if name else ""

    def _find_code(self, language: Language) -> bool:
        """Finds the script or inline code on the command line. False if it comes from standard input."""
        arguments = self._arguments
        if language.script_after is None:
            self.texts = arguments
            return False
        if language.script_after:
            if language.script_after in arguments[:-1]:
                self.script = self._path(arguments[arguments.index(language.script_after) + 1])
            self.texts = [] if self.script else [each for each in arguments if each[:1] != "-"][:1]
            return True
        for index, argument in enumerate(arguments):
            letters = argument[1:] if argument[:1] == "-" and argument[1:].isalpha() else ""
            if argument == "-":
                return False
            if argument == "--eval" or (letters and letters[-1] in language.inline):
                self.texts = [each for each in arguments[index + 1 :] if each != "--"][:1]
                return True
            if language is _PYTHON and letters.endswith("m"):
                return True
            if os.path.isfile(path := self._path(argument)):
                self.script = path
                return True
        return False
