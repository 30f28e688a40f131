"""Everything that decides one image."""

from dataclasses import dataclass

from data.renderer.arrays import Triple
from data.renderer.expression import Expression
from data.renderer.light import EVEN, Light
from data.renderer.person import Person


@dataclass(frozen=True)
class Pose:
    """Head angles in degrees, the frame's height in decimetres, and the head's offset in it."""

    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0
    frame: float = 2.9
    shift: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Portrait:
    """A person with a skin albedo (CIELAB), an expression and a pose."""

    person: Person
    tone: Triple
    expression: Expression
    pose: Pose


@dataclass(frozen=True)
class Shot:
    """One row of a set. With no portrait, the image is a still life."""

    image: str
    label: str
    subject: str
    portrait: Portrait | None
    backdrop_seed: int
    light: Light = EVEN
    greyscale: bool = False
    in_skewed: bool = False
    in_balanced: bool = False
