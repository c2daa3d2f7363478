"""Steps 256 cart-poles with MuJoCo MJX. Nothing here knows of frit, so run it both ways:

JAX_PLATFORMS=frit python cart_pole.py
JAX_PLATFORMS=cpu python cart_pole.py
"""

import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from mujoco import mjx

STEPS = 100
SCENE = """
<mujoco>
  <option timestep="0.01"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <body>
      <joint type="slide" axis="1 0 0" damping="0.1"/>
      <geom type="box" size="0.2 0.1 0.1"/>
      <body>
        <joint axis="0 1 0"/>
        <geom type="capsule" size="0.04" fromto="0 0 0 0 0 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""


def main() -> None:
    host = mujoco.MjModel.from_xml_string(SCENE)
    model, blank = mjx.put_model(host), mjx.make_data(host)

    def step(_: int, state: Any) -> Any:
        data = mjx.step(model, blank.replace(qpos=state[0], qvel=state[1]))
        return data.qpos, data.qvel

    @jax.jit
    @jax.vmap
    def fall(tilt: jax.Array) -> Any:
        return jax.lax.fori_loop(0, STEPS, step, (jnp.stack([0.0, tilt]), jnp.zeros(2)))[0]

    tilts = np.linspace(0.01, 0.5, 256, dtype=np.float32)
    positions = np.asarray(fall(tilts))  # the first call compiles
    start = time.perf_counter()
    fall(tilts).block_until_ready()
    print(f"{len(tilts) * STEPS / (time.perf_counter() - start):,.0f} steps a second")

    data = mujoco.MjData(host)
    data.qpos[1] = tilts[-1]
    for _ in range(STEPS):
        mujoco.mj_step(host, data)
    if not np.allclose(positions[-1], data.qpos, atol=1e-3):
        sys.exit(f"MJX gives {positions[-1]}, and MuJoCo {data.qpos}")


if __name__ == "__main__":
    main()
