"""Keeps each person's command menu in step with their role."""

from bot.clinic import Clinic
from bot.commands import menu
from data.database import recall, remember
from data.people import Role


def publish_menus(clinic: Clinic) -> None:
    """At start-up, since the commands or the admins may have changed."""
    clinic.outbox.add(0, "setMyCommands", {"commands": _commands(Role.FARMER)})
    sync_menus(clinic, resend=set(_staff(clinic)))


def sync_menus(clinic: Clinic, resend: set[int]) -> None:
    wanted = _staff(clinic)
    shown = {user: Role(role) for user, role in recall(clinic.db, "menus", [])}
    for user in wanted.keys() | shown.keys():
        scope = {"scope": {"type": "chat", "chat_id": user}}
        if user not in wanted:
            clinic.outbox.add(user, "deleteMyCommands", scope)
        elif wanted[user] != shown.get(user) or user in resend:
            clinic.outbox.add(user, "setMyCommands", scope | {"commands": _commands(wanted[user])})
    if wanted != shown:
        remember(clinic.db, "menus", list(wanted.items()))


def _staff(clinic: Clinic) -> dict[int, Role]:
    experts = dict.fromkeys(clinic.people.experts(), Role.EXPERT)
    return experts | dict.fromkeys(clinic.policy.admins, Role.ADMIN)


def _commands(role: Role) -> list[dict[str, str]]:
    return [{"command": name, "description": text} for name, text in menu(role).items()]
