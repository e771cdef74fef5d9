"""Finding an engine, and waiting for it."""

import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

import docker
import pytest

from sandbox import derive, engine
from sandbox.errors import SandboxUnavailable
from sandbox.host import open_host


class Version(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({"ApiVersion": "1.41", "Components": [{"Name": "Podman Engine"}]}).encode()
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)


@pytest.fixture
def runtime_folder(tmp_path_factory, monkeypatch):
    """A user who has the `podman` program, and no Docker."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "podman").mkdir()
    (folder / "bin").mkdir()
    (folder / "bin/podman").touch(0o755)
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
    monkeypatch.setenv("PATH", str(folder / "bin"))
    monkeypatch.setattr(docker, "from_env", lambda **_: docker.DockerClient(f"unix://{folder}/none.sock"))
    monkeypatch.setattr("os.getuid", lambda: 1000)
    return folder


def test_a_users_podman_socket_is_found_unless_another_engine_was_named(runtime_folder, monkeypatch):
    with socketserver.UnixStreamServer(str(runtime_folder / "podman/podman.sock"), Version) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        assert engine.is_podman(engine.connect())
        monkeypatch.setenv("DOCKER_HOST", f"unix://{runtime_folder}/named.sock")
        with pytest.raises(SandboxUnavailable):
            engine.connect()
        server.shutdown()


def test_a_podman_user_with_no_socket_is_told_the_command(runtime_folder):
    commands = "systemctl --user enable --now podman.socket|podman system service|podman machine start"
    with pytest.raises(SandboxUnavailable, match=commands):
        engine.connect()


def test_an_image_gets_longer_to_be_made_than_a_container_to_start(host, monkeypatch):
    if host.backend.name != "docker":
        pytest.skip("only an engine has images")
    allowed, prepare = [], derive.prepare

    def recording(client, *rest):
        allowed.append(client.api.timeout)
        return prepare(client, *rest)

    monkeypatch.setattr(derive, "prepare", recording)
    with open_host("docker") as opened:
        assert allowed[0] > 10 * opened.backend._api.timeout
