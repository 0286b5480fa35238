"""The rules that keep simulated and real data apart. Nothing else compares origins."""

from device.errors import UserError
from device.messages import Message, listed
from device.recording import Origin


def is_simulated(origin: Origin) -> bool:
    return origin is Origin.SIMULATED


def common_origin(origins: dict[str, Origin]) -> Origin:
    """The origin of a dataset, given that of each sample by name."""
    simulated = [name for name, origin in origins.items() if is_simulated(origin)]
    if not simulated:
        return Origin.MEASURED
    if len(simulated) < len(origins):
        raise UserError(Message("base.origins_mixed", names=listed(simulated)))
    return Origin.SIMULATED


def scoring_refusal(model: Origin, recording: Origin) -> str | None:
    if is_simulated(model) == is_simulated(recording):
        return None
    if is_simulated(model):
        return Message("base.simulated_model_real_recording")
    return Message("base.real_model_simulated_recording")


def storage_refusal(demo: bool, origin: Origin) -> str | None:
    """Why a test of this origin may not enter the demo's, or the lab's, records."""
    if demo and origin is Origin.MEASURED:
        return Message("base.real_test_in_demo")
    if not demo and is_simulated(origin):
        return Message("base.simulated_test_in_lab")
    return None


def is_a_breath(demo: bool, origin: Origin) -> bool:
    """Whether a filed test stands for its patient. A replay is someone else's breath."""
    return origin is (Origin.SIMULATED if demo else Origin.MEASURED)


def model_refusal(demo: bool, model: Origin) -> str | None:
    if is_simulated(model) and not demo:
        return Message("base.simulated_model_in_lab")
    return None
