"""The lab's instrument profiles, as files in the data folder."""

from pathlib import Path

from device.errors import UserError
from device.messages import Message
from device.profile import Profile, file_stem, profile_paths, profile_text, read_profile
from engine.base.home import Home
from engine.base.saving import write_whole
from engine.base.text import fold


def list_profiles(home: Home) -> tuple[dict[str, Profile], list[str]]:
    """By the names of their files; and what is wrong with the others."""
    profiles, problems = {}, []
    for stem, path in profile_paths(home.profiles).items():
        try:
            profiles[stem] = read_profile(path)
        except UserError as error:
            problems.append(str(error))
    return profiles, problems


def restore_profiles(home: Home, files: dict[str, bytes]) -> None:
    """Brings back those that are gone or unreadable. The others may be newer, and stay."""
    known = list_profiles(home)[0]
    for name, content in files.items():
        path = home.folder("profiles") / Path(name).name
        if not (path.exists() and path.stem in known):
            write_whole(path, content)


def save_profile(home: Home, profile: Profile, replacing: str | None = None) -> str:
    """Returns the name of its file. Under a new name it is a new profile, beside the old."""
    known = list_profiles(home)[0]
    if replacing not in known or known[replacing].name != profile.name:
        if fold(profile.name) in (fold(other.name) for other in known.values()):
            raise UserError(Message("instruments.name_taken", name=profile.name))
        replacing = file_stem(profile.name)
        while replacing in profile_paths(home.profiles):
            replacing += "-2"
    write_whole(Path(home.folder("profiles"), f"{replacing}.json"), profile_text(profile))
    return replacing
