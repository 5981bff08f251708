from pydantic import BaseModel


class SettingGroup(BaseModel, defer_build=True):
    """Some of `Settings`. Only the whole is validated, so no command waits to compile the parts."""
