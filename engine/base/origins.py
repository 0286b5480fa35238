"""The rules that keep simulated and real data apart. Nothing else compares origins."""

from device.errors import UserError
from device.messages import listed
from device.recording import Origin


def is_simulated(origin: Origin) -> bool:
    return origin is Origin.SIMULATED


def common_origin(origins: dict[str, Origin]) -> Origin:
    """The origin of a dataset, given that of each sample by name."""
    simulated = [name for name, origin in origins.items() if is_simulated(origin)]
    if not simulated:
        return Origin.MEASURED
    if len(simulated) < len(origins):
        raise UserError(
            f"Real recordings are mixed with simulated ones: {listed(simulated)}. Part them."
        )
    return Origin.SIMULATED


def scoring_refusal(model: Origin, recording: Origin) -> str | None:
    if is_simulated(model) == is_simulated(recording):
        return None
    if is_simulated(model):
        return "This model was trained on simulated data, and never scores a real recording."
    return "This recording is simulated, and a model of real data does not score it."


def storage_refusal(demo: bool, origin: Origin) -> str | None:
    """Why a test of this origin may not enter the demo's, or the lab's, records."""
    if demo and origin is Origin.MEASURED:
        return (
            "This is a real instrument, and the demo keeps no real tests. Open Breathprint itself."
        )
    if not demo and is_simulated(origin):
        return (
            "This is the simulator. Simulated tests stay out of the lab's records: open the demo."
        )
    return None


def is_a_breath(demo: bool, origin: Origin) -> bool:
    """Whether a filed test stands for its patient. A replay is someone else's breath."""
    return origin is (Origin.SIMULATED if demo else Origin.MEASURED)


def model_refusal(demo: bool, model: Origin) -> str | None:
    if is_simulated(model) and not demo:
        return "This model was trained on simulated data. It can be used in the demo only."
    return None
