"""The usual names of files and folders that hold secrets. A scan cannot recognise a bare password."""

import fnmatch
import re
from pathlib import PurePosixPath

_ENVIRONMENTS = ".env .env.* .env-* .env_* *.env .envrc .dev.vars .secret .secrets"
_LOGINS = """
    .netrc _netrc .npmrc .pypirc .git-credentials .htpasswd .pgpass .my.cnf .mylogin.cnf .s3cfg .boto
    .dockercfg .vault-token .vault_pass* .terraformrc credentials credentials.json credentials.toml
    credentials.tfrc.json .credentials* secrets.json secrets.toml secrets.y*ml client_secret*.json
    service*account*key*.json service-account*.json service_account.json serviceaccount.json
    *-adminsdk-*.json *_credentials.json password.txt db[_-]*password.txt token.txt *api[_-]key.txt
    .bash_history .zsh_history .psql_history .mysql_history .python_history
"""
_KEYS = """
    *.pem *.key *.p8 *.pk8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx *.ovpn
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .gnupg .password-store
"""
_CLOUDS = """
    .aws .azure .gcloud .kube .docker kubeconfig *.kubeconfig *.tfvars *.tfvars.json
    *.tfstate *.tfstate.backup
"""
_NAME = re.compile("|".join(map(fnmatch.translate, f"{_ENVIRONMENTS} {_LOGINS} {_KEYS} {_CLOUDS}".split())))
_HARMLESS = (".example", ".sample", ".template", ".dist", ".pub")
_DATA = ("", ".txt", ".json", ".yml", ".yaml", ".toml", ".ini", ".conf", ".cfg", ".properties")


def is_secret_name(path: str, is_folder: bool) -> bool:
    """A package may be called credentials or secrets, so its code is not taken for a secret."""
    *folders, name = path.lower().split("/")
    if name.endswith(_HARMLESS) or (is_folder and not name.startswith(".")):
        return False
    if _NAME.match(name):
        return True
    return "secrets" in folders and PurePosixPath(name).suffix in _DATA and not name.startswith(".git")
