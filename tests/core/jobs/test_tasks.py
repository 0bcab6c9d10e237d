import asyncio
import threading

from core.jobs.tasks import Lane


async def test_a_lull_comes_when_one_job_is_left_or_the_time_is_up():
    lane, done = Lane(2, "test"), [threading.Event(), threading.Event()]
    jobs = [asyncio.create_task(lane.run(each.wait)) for each in done]
    await asyncio.sleep(0)
    waiting = asyncio.create_task(lane.lull(600))
    await lane.lull(0.01)
    assert not waiting.done()
    done[0].set()
    await waiting
    assert lane.busy
    done[1].set()
    await asyncio.gather(*jobs)
    lane.close()
