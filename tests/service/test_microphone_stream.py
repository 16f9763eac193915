import subprocess
import sys

import pytest

FROM_A_THREAD = """
import threading, pocketsv
with pocketsv.MicrophoneStream() as microphone:
    for number, chunk in enumerate(microphone):
        assert len(chunk) == microphone.rate // 10
        if number == 2:
            threading.Thread(target=microphone.cancel).start()
assert number >= 2
"""
AS_A_TASK = """
import asyncio, pocketsv
async def hear(heard):
    with pocketsv.MicrophoneStream() as microphone:
        async for chunk in microphone:
            heard.set()
async def main():
    for _ in range(2):
        task = asyncio.create_task(hear(heard := asyncio.Event()))
        await heard.wait()
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
asyncio.run(main())
"""


@pytest.mark.parametrize("program", [FROM_A_THREAD, AS_A_TASK], ids=["thread", "asyncio"])
def test_the_stream_can_be_cancelled(plug_in, program):
    plug_in(speed=1)
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
