"""Every credential follows from the teacher's token, so servers that share it need nothing else in common."""

import base64
import hmac
from dataclasses import dataclass


@dataclass(frozen=True)
class Keys:
    teacher_token: str

    @property
    def first_room(self) -> str:
        return self._derive("first room", 10)

    @property
    def teacher_cookie(self) -> str:
        return self._derive("teacher's cookie", 32)

    def student_token(self, room: str) -> str:
        return self._derive(f"student's token {room}", 16)

    def student_cookie(self, room: str) -> str:
        return self._derive(f"student's cookie {room}", 32)

    def _derive(self, purpose: str, letters: int) -> str:
        """The result is in lower-case base 32, since someone may have to type it."""
        digest = hmac.digest(self.teacher_token.encode(), purpose.encode(), "sha256")
        return base64.b32encode(digest).decode().lower()[:letters]


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
