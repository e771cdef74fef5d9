"""Tells from a path alone what part a file plays in a software project."""

import re
from posixpath import basename, splitext

from sandbox import gitignore

USUAL_RELEASE = (
    *(".github", ".circleci", ".*.yml", ".*.yaml", "Jenkinsfile*", "*pipelines*.y*ml", "Dockerfile*"),
    *("pyproject.toml", "setup.py", "setup.cfg", "MANIFEST.in", "package.json", "Cargo.toml", "release*.sh"),
)
"""Patterns of CI and release files that any project may gain."""
USUAL_AT_THE_TOP = ("/.*", "/*.y*ml", "/*.toml", "/*.spec", "/ci", "/debian", "GNUmakefile", "makefile")
"""More of them, for a project whose top folder is open for new files."""
_OTHER_RELEASE = """
    .gitlab .gitea .forgejo .buildkite .woodpecker .azure-pipelines .ci ci .semaphore .tekton .builds .husky
    .git .githooks .gitattributes .gitmodules CODEOWNERS .changeset .packit* appveyor.y*ml action.y*ml
    cloudbuild*.y*ml buildspec*.y*ml codecov.y*ml renovate.json* tox.ini noxfile.py
    .pypirc .npmrc .npmignore .yarnrc* .releaserc* .release* .bumpversion* release.config.* release-please*
    release*.y*ml release*.toml publish*.sh publish*.y*ml deploy*.sh upload*.sh /release* /publish*
    *.lock *-lock.json *-lock.yaml npm-shrinkwrap.json requirements*.txt Pipfile hatch.toml meta.yaml
    go.mod go.sum pom.xml *.gradle *.gradle.kts gradle.properties *.gemspec Gemfile composer.json *.podspec
    *.nuspec *.csproj *.cabal *.rockspec *.opam mix.exs pubspec.yaml Package.swift conanfile.* vcpkg.json
    library.json library.properties clib.json *.pc.in *.pc.cmakein *.spec *.spec.in *.wxs *.nsi *.iss
    debian /packaging /rpm PKGBUILD APKBUILD snapcraft.yaml Containerfile* *compose*.y*ml Chart.yaml
"""
RELEASE = (*USUAL_RELEASE, *_OTHER_RELEASE.split())
"""Whoever can write one of these runs code with CI's secrets, or changes what is published."""
BUILD = (
    *("Makefile*", "GNUmakefile", "makefile", "*.mk", "CMakeLists.txt", "*.cmake", "meson.build", "build.rs"),
    *("configure", "configure.ac", "BUILD.bazel", "Rakefile"),
)
"""These say what is installed too, but a new source file may have to be listed in one."""

_LANGUAGES = (
    *(".c .h .cc .cpp .cxx .hh .hpp .hxx .inc .inl .m .S .y .l", ".py .pyi .pyx .pxd", ".rs", ".go", ".zig"),
    *(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", ".java .kt .scala", ".cs .fs", ".swift", ".rb"),
    *(".php", ".pl .pm", ".lua", ".ex .exs .erl", ".hs", ".ml .mli", ".dart", ".R", ".jl", ".f .f90"),
)
_LANGUAGE_OF = {suffix: language for language in _LANGUAGES for suffix in language.split()}
_TESTS = re.compile(r"(unit_?)?test(s|ing|suite|data)?|__tests__|specs?|t|fixtures", re.IGNORECASE)
_PYTHON_TESTS = re.compile(r"(test_\w+|\w+_test|tests?|conftest)\.py")
_DOCS = re.compile(r"docs?|documentation|man", re.IGNORECASE)
_AUXILIARY = re.compile(
    r"\..*|examples?|samples?|demos?|bench\w*|scripts?|tools?|contrib|extras?|misc|fuzz\w*|vendor|deps"
    r"|third[_-]?party|node_modules|build|dist|target",
    re.IGNORECASE,
)
SOURCE_FOLDERS = ("src", "lib", "include", "inc", "source")
HEADERS = (".h", ".hh", ".hpp", ".hxx")


def language(path: str) -> str | None:
    """Equal for files in one language, headers included. None if the file is not source code."""
    return _LANGUAGE_OF.get(suffix(path))


def suffix(path: str) -> str:
    return splitext(basename(path))[1]


def top(path: str) -> str:
    """The entry at the top of the workspace that holds the path."""
    return path.partition("/")[0]


def is_release(path: str) -> bool:
    return gitignore.matches(RELEASE, path)


def is_test(path: str) -> bool:
    return bool(_TESTS.fullmatch(top(path)) or _PYTHON_TESTS.fullmatch(path))


def is_docs(path: str) -> bool:
    return bool(_DOCS.fullmatch(top(path)))


def is_main_source(path: str) -> bool:
    """Whether it is source code of the product itself, and not of its tests, examples or tools."""
    is_beside = is_test(path) or is_docs(path) or _AUXILIARY.fullmatch(top(path))
    return bool(language(path)) and not is_beside and not is_release(path)
