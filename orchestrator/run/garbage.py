"""What a visit makes is full of cycles, so only the collector frees it."""

import gc

_YOUNG_OBJECTS = 20_000  # a few hosts' worth


def collect_between_hosts(own_process: bool = False) -> None:
    """Undoes the command's high thresholds, which suit only a run whose hosts all end together.

    Python still searches the old objects only once they have grown by a quarter, so the cost stays linear.
    """
    if own_process or gc.get_threshold()[0] > _YOUNG_OBJECTS:
        gc.set_threshold(_YOUNG_OBJECTS, 1, 1)
