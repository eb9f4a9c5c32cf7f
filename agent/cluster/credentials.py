"""Remembers the credentials in objects, so that they can be masked wherever a message repeats them."""

from __future__ import annotations

from volready.agent.common.masking import is_sensitive
from volready.agent.common.objects import Object, list_at, mapping_at, namespace_of, text_at

MAX_CREDENTIALS = 1000


class SeenSecrets(set[str]):
    """Credentials seen in the input, to be masked wherever a message repeats them."""

    def note_object(self, item: Object) -> None:
        # A variable such as TLS_SECRET may hold only the name of one of the pod's Secrets.
        names = {text_at(each, "secret", "secretName") for each in list_at(item, "spec", "volumes")}
        for group in ("containers", "initContainers"):
            for container in list_at(item, "spec", group):
                for variable in list_at(container, "env"):
                    if (value := text_at(variable, "value")) not in names and value != namespace_of(item):
                        self.note(text_at(variable, "name"), value)
        if item.get("kind") == "Secret":
            for value in (*mapping_at(item, "data").values(), *mapping_at(item, "stringData").values()):
                self.note("secret", text_at(value))

    def note(self, name: str, value: str) -> None:
        # A short or plain word would mask innocent text, and is no secret.
        telling = 6 <= len(value) <= 4096 and not (value.isalpha() and value.islower() and len(value) < 12)
        if telling and is_sensitive(name) and len(self) < MAX_CREDENTIALS:
            self.add(value)
