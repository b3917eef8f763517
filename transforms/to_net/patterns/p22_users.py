"""P22: what one user may hold in a queue."""

from dataclasses import dataclass

from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Subnet, total


@dataclass(frozen=True)
class UserLimit:
    """A grant needs `room`, and takes no more than its own size of that."""

    room: Arcs

    def puts(self, use: int) -> Arcs:
        return total({place: tokens - use for place, tokens in self.room.items()})

    def returns(self, use: int) -> Arcs:
        return dict.fromkeys(self.room, use)


def user_limit(sub: Subnet, limit: int | None, largest: int) -> UserLimit:
    """YARN refuses only a user who is already above the limit, so the last container may pass it.

    (p_user: limit + largest) -largest-> |start| -(largest - size)-> (p_user)

    All the user's jobs and masters in the queue share the place.
    """
    return UserLimit({} if limit is None else {sub.place("p_user", limit + largest): largest})
