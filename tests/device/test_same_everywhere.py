import json

import pytest

from tests.device import on_any_machine


@pytest.mark.parametrize(
    ("machine", "numpy"), [("arm64", "2."), ("armhf", "1.24"), ("armv6", "1.24")]
)
def test_scores_are_equal_to_the_bit_and_voiceprints_travel(arm, tmp_path, machine, numpy):
    assert arm.run(machine, "-c", "import numpy; print(numpy.__version__)").stdout.startswith(numpy)
    on_any_machine.prepare(tmp_path)
    on_host = json.loads(on_any_machine.answer(tmp_path))
    assert (
        json.loads(arm.run(machine, on_any_machine.__file__, "answer", str(tmp_path)).stdout)
        == on_host
    )

    arm.run(machine, on_any_machine.__file__, "prepare", str(tmp_path))
    from_arm = json.loads(on_any_machine.answer(tmp_path))
    for name in on_any_machine.PASSWORDS:
        assert (
            from_arm[f"{name} from audio"] == on_host[f"{name} from audio"] == [True, False, False]
        )
