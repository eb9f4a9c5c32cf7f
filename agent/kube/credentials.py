"""Where the API server is and who we are. Files are read again at each use, so rotation needs no restart."""

from __future__ import annotations

import os
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlsplit

from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.files import read_text
from volready.agent.kube.certificates import common_name
from volready.agent.kube.channel import Channel
from volready.agent.kube.kubeconfig import SIZE_LIMIT, KubeContext, Section, choose_context, find_files
from volready.agent.kube.plugin import Plugin, Run

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_NODE_USER = "system:node:"


@dataclass(frozen=True)
class Access:
    channel: Channel
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)


class Credentials:
    """Thread-safe. Raises UsageError at the start; later, it keeps the last good credentials."""

    def __init__(
        self,
        read: Callable[[], KubeContext],
        locate: Callable[[str], str],
        run: Run | None = None,
        *,
        attended: bool = False,
    ) -> None:
        self._read, self._locate, self._run, self._attended = read, locate, run, attended
        self._lock = threading.Lock()
        self._context: KubeContext | None = None
        self._plugin: Plugin | None = None
        self._oidc: KubeContext | None = None  # set if its user's token is an OIDC issuer's
        self._stored = self._load()
        self.namespace = read().namespace

    def current(self) -> Access:
        """What to present now. Raises UnavailableError if a plugin or an OIDC issuer fails."""
        with self._lock:
            # A file may be half replaced, or seen through a kubelet that is restarting.
            with suppress(UsageError, OSError):
                self._stored = self._load()
            if self._oidc:
                self._renew_oidc(self._oidc)
            if self._plugin is None:
                return self._stored
            channel, headers = self._stored.channel, self._stored.headers
            grant = self._plugin.grant(channel.authority)
        if grant.certificate:
            channel = replace(channel, certificate=grant.certificate, key=grant.key)
        if not _fits_header(grant.token):
            raise UnavailableError("the credential plugin's token holds characters that no header can carry")
        return Access(channel, headers + _bearer(grant.token))

    def refused(self) -> None:
        """The server answered 401, so a plugin has to be asked again."""
        with self._lock:
            if self._plugin:
                self._plugin.forget()

    def node_name(self) -> str | None:
        """The node that a kubelet's client certificate stands for."""
        name = common_name(self._stored.channel.certificate) or ""
        return name.removeprefix(_NODE_USER) if name.startswith(_NODE_USER) else None

    def _renew_oidc(self, context: KubeContext) -> None:
        from volready.agent.kube import oidc  # it loads the YAML parser, which a pod does without

        config = context.user.section("auth-provider").section("config")
        if oidc.is_expired(config.text("id-token")):
            authority = self._pem(config, "idp-certificate-authority")
            oidc.renew(config, context.user_name, self._locate(config.file), authority)
            self._stored = self._load()

    def _load(self) -> Access:
        context = self._read()
        cluster, user = context.cluster, context.user
        channel = Channel(
            _server(cluster),
            server_name=cluster.text("tls-server-name"),
            insecure=cluster.flag("insecure-skip-tls-verify"),
            proxy=cluster.text("proxy-url"),
        )
        headers = _impersonation(user)
        plugin, oidc = None, None
        if channel.server.startswith("https:"):  # credentials never travel in the clear
            channel = replace(
                channel,
                authority=self._pem(cluster, "certificate-authority"),
                certificate=self._pem(user, "client-certificate"),
                key=self._pem(user, "client-key"),
            )
            if channel.certificate and not channel.key:
                raise user.error("it has a client certificate but no client-key")
            login = self._login(user)
            headers += login
            has_own_token = user.text("token") or user.text("tokenFile")
            if user.section("auth-provider").text("name") == "oidc" and not has_own_token:
                oidc = context
            elif user.section("exec").fields and not login and not channel.certificate:
                known = self._plugin if context == self._context else None
                plugin = known or Plugin(user.section("exec"), cluster, self._run, attended=self._attended)
        if not all(_fits_header(value) for _, value in headers):
            raise user.error("its token or name holds characters that no header can carry")
        self._context, self._plugin, self._oidc = context, plugin, oidc
        return Access(channel, headers)

    def _file(self, section: Section, key: str) -> bytes:
        path = section.path(key)
        if not path:
            return b""
        try:
            with open(self._locate(path), "rb") as stream:
                data = stream.read(SIZE_LIMIT)
        except (OSError, ValueError) as error:
            raise section.error(f"cannot read {key} {path}: {getattr(error, 'strerror', error)}") from None
        if not data.strip():
            raise section.error(f"{key} {path} is empty")
        return data

    def _pem(self, section: Section, key: str) -> bytes:
        inline = "".join(section.text(f"{key}-data").split())
        try:
            return b64decode(inline, validate=True) or self._file(section, key)
        except ValueError:
            raise section.error(f"{key}-data is not base64") from None

    def _login(self, user: Section) -> tuple[tuple[str, str], ...]:
        token = self._file(user, "tokenFile").decode("utf-8-sig", errors="replace") or user.text("token")
        provider = user.section("auth-provider")
        if provider.fields and not token:
            token = provider.section("config").text("id-token")
            if not token and provider.text("name") != "oidc":
                raise user.error(
                    f"auth-provider '{provider.text('name')}' is not supported; use an exec plugin"
                )
        if user.text("password") and not token:
            pair = f"{user.text('username')}:{user.text('password')}"
            return (("Authorization", f"Basic {b64encode(pair.encode()).decode()}"),)
        return _bearer(token.strip())


def _fits_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


def _bearer(token: str) -> tuple[tuple[str, str], ...]:
    return (("Authorization", f"Bearer {token}"),) if token else ()


def _impersonation(user: Section) -> tuple[tuple[str, str], ...]:
    extra = user.section("as-user-extra")
    headers = [("Impersonate-User", user.text("as")), ("Impersonate-Uid", user.text("as-uid"))]
    headers += [("Impersonate-Group", group) for group in user.texts("as-groups")]
    for key in extra.fields:
        headers += [(f"Impersonate-Extra-{quote(str(key), safe='')}", value) for value in extra.texts(key)]
    return tuple(header for header in headers if header[1])


def _server(cluster: Section) -> str:
    server = cluster.text("server").strip()
    try:
        url = urlsplit(server if "://" in server else f"https://{server}")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
    except ValueError:
        pass
    raise cluster.error(f"server '{server}' is not a URL such as https://host:6443")


def in_cluster() -> Credentials | None:
    """The pod's service account, or None outside a pod or in one that has no token."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    token = f"{SERVICE_ACCOUNT}/token"
    if not host or not os.path.exists(token):
        return None
    try:
        with open(f"{SERVICE_ACCOUNT}/namespace", encoding="utf-8") as stream:
            namespace = stream.read().strip()
    except OSError:
        namespace = "default"
    address = f"[{host.strip('[]')}]" if ":" in host else host
    fields = {
        "server": f"https://{address}:{port}",
        "certificate-authority": f"{SERVICE_ACCOUNT}/ca.crt",
        "tokenFile": token,
    }
    account = Section(fields, SERVICE_ACCOUNT, "in-cluster configuration")
    return Credentials(lambda: KubeContext("", namespace, account, account), str)


def from_kubeconfig(
    path: str | None,
    *,
    context: str | None = None,
    locate: Callable[[str], str] = str,
    run: Run | None = None,
    attended: bool = False,
) -> Credentials:
    """From `path`, or else from the KUBECONFIG list, or else from ~/.kube/config.

    `locate` maps each path, at each use, to one that we can open: the kubelet's files may be in another
    mount namespace. `run` starts an exec plugin, with extra environment and a timeout.
    If `attended`, a user started us, and the plugin may talk to them.
    """

    files = find_files(path, locate)
    texts: dict[str, str] = {}
    chosen: KubeContext | None = None

    def read() -> KubeContext:
        nonlocal texts, chosen
        # A pipe, as in --kubeconfig <(...), can be read only once.
        fresh = {
            file: texts[file] if file in texts and not os.path.isfile(place) else read_text(place, SIZE_LIMIT)
            for file, place in zip(files, map(locate, files), strict=True)
        }
        if chosen is None or fresh != texts:
            # Keep to the first context: `kubectl config use-context` must not move us to another cluster.
            chosen = choose_context(fresh, chosen.name if chosen else context)
            texts = fresh
        return chosen

    return Credentials(read, locate, run, attended=attended)
