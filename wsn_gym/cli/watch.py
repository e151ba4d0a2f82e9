"""`wsn-gym watch`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from wsn_gym.cli.options import Env, Policies, Sets, progress_bar
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import MARK, refuse_to_replace, replacing

_LAST_FRAME_MS = 1500


def watch(
    env: Env,
    policy: Policies = None,
    out: Annotated[Path | None, Option(help="The GIF to write. By default, run.gif.")] = None,
    sets: Sets = None,
    seed: Annotated[int, Option(min=0, help="Which network.")] = 0,
    frames: Annotated[int, Option(min=2, max=1000, help="The most frames.")] = 80,
    fps: Annotated[float, Option(min=0.1, max=50, help="Frames a second.")] = 8,
) -> None:
    """Play policies side by side on one network, and write a GIF."""
    from PIL import Image

    from wsn_gym.envs.registry import load_task
    from wsn_gym.inputs.specs import as_text, parse_assignments
    from wsn_gym.rendering.viewer import Viewer
    from wsn_gym.study.evaluation import evaluation_config, read_policies
    from wsn_gym.study.replay import snapshots

    if out is None:
        refuse_to_replace([out := Path("run.gif")])
    if out.suffix.lower() != ".gif":
        raise InputError(f"--out must end in .gif, not {out.name!r}.")
    task = load_task(env)
    config = evaluation_config(task, parse_assignments(sets or []))
    specs = read_policies(policy or [task.reference_policy])
    moments = snapshots(task.id, config, specs, seed, frames)
    own = [as_text(config.overruled_by(e.configure(task.id, config))) for e in specs]
    labels = [e.label + f" [{text}]" * bool(text) for e, text in zip(specs, own, strict=True)]
    viewer = Viewer(task, config, labels)
    pictures: list[Image.Image] = []
    with progress_bar() as bar:
        for moment in bar.track(moments, description="Drawing"):
            picture = Image.fromarray(viewer.draw(moment))
            pictures.append(picture.quantize(128, Image.Quantize.FASTOCTREE))
    out.parent.mkdir(parents=True, exist_ok=True)
    durations_ms = [1000 / fps] * (len(pictures) - 1) + [_LAST_FRAME_MS]
    film = {"append_images": pictures[1:], "duration": durations_ms, "loop": 0, "comment": MARK}
    with replacing(out) as partial:
        pictures[0].save(partial, "GIF", save_all=True, **film)
    print(f"Wrote {len(pictures)} frames to {out}")
