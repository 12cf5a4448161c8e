"""A patient's id, which is only unique among the ids of its issuer."""

from dataclasses import dataclass

HASHED = "h-"
"""How an id starts that stands for a hospital's own."""


@dataclass(frozen=True)
class Patient:
    id: str
    issuer: str = ""
    """The hospital or data set that gave the id, if that is known."""

    @classmethod
    def parse(cls, text: str) -> "Patient":
        identifier, _, issuer = text.rpartition("@")
        return cls(identifier, issuer) if identifier else cls(text)

    def __str__(self) -> str:
        return f"{self.id}@{self.issuer}" if self.issuer else self.id

    def may_be(self, other: "Patient") -> bool:
        """Only two different issuers tell equal ids apart."""
        issuers = {self.issuer, other.issuer} - {""}
        return self.id == other.id and len(issuers) < 2
