"""The study's own fields, and the particulars of consent and tests."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
