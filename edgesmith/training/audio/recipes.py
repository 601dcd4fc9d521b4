"""How each audio model is trained."""

from dataclasses import dataclass

from edgesmith.base.errors import UserError
from edgesmith.sources.audio import design
from edgesmith.sources.audio.spec import FrontEnd, Gate
from edgesmith.training.audio.augment import BATCH, Augmentation


@dataclass(frozen=True)
class Recipe:
    name: str
    bands: int
    coefficients: int | None
    augmentation: Augmentation
    passes: int  # Over the training windows, within the limits of `step_range`.
    step_range: tuple[int, int]
    learning_rate: float
    weight_decay: float
    label_smoothing: float  # Also keeps scores off the ends of an int8 softmax, where a threshold cannot part them.
    mean_share: float = 0
    least_threshold: float = 0  # For a network that is surer of itself than most.
    # Steps that must name the voice alone. A network that is taught only whole windows can lean on a few sounds in
    # each, and is then as sure of any stranger who shares those.
    piece: int | None = None
    naming: float = 0  # Extra weight on telling the known classes apart, against telling them from unknown.

    def front_end(self) -> FrontEnd:
        return design.front_end(
            self.bands,
            self.coefficients,
            lowest_hz=0,
            highest_hz=8000,
            htk=True,
            taper=("tukey", 0.6),
            mean_share=self.mean_share,
            gate=Gate(pause_frames=48),
        )

    def steps(self, windows: float) -> int:
        least, most = self.step_range
        return min(max(int(self.passes * windows / BATCH), least), most)


COMPACT = Recipe(
    "compact",
    bands=64,
    coefficients=None,
    mean_share=0.5,
    augmentation=Augmentation(
        warp=0.015,
        echoing=0.1,
        colour_db=1.0,
        noisy=0.6,
        snr_db=(6, 40),
        noise_alone=0.06,
        far_voices=0.04,
        bursts=0.015,
        blends=0.2,
        strangers=0.15,
        background=0.2,
        narrow=0.03,
    ),
    passes=160,
    step_range=(3000, 30_000),
    learning_rate=6e-3,
    weight_decay=0.05,
    label_smoothing=0.05,
    piece=2,
)
MFCC_CNN = Recipe(
    "mfcc-cnn",
    bands=40,
    coefficients=12,
    augmentation=Augmentation(
        noisy=0.1,
        snr_db=(15, 40),
        noise_alone=0.07,
        bursts=0.03,
        far_voices=0.02,
        blends=0.02,
        strangers=0.11,
        replayed=0.02,
        telephone=0.04,
    ),
    passes=55,
    step_range=(1500, 10_000),
    learning_rate=1.5e-2,
    weight_decay=0.02,
    label_smoothing=0.0,
    naming=2,
    least_threshold=0.6,
)
RECIPES = {recipe.name: recipe for recipe in (COMPACT, MFCC_CNN)}


def find_recipe(name: str | None) -> Recipe:
    if name is not None and name not in RECIPES:
        raise UserError(f"There is no audio model named {name!r}. Choose {' or '.join(RECIPES)}.")
    return RECIPES[name or COMPACT.name]
