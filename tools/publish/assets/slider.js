// A slider shows the frames that frames.py drew. They are fetched once someone reaches for it.

for (const slider of document.querySelectorAll(".slider")) {
  const [control, output, picture] = ["input", "output", "img"].map((tag) => slider.querySelector(tag));
  const values = JSON.parse(slider.dataset.values);
  const frames = [];
  const frame = (position) =>
    (frames[position] ??= Object.assign(new Image(), { src: `${slider.dataset.files}-${position}.webp` }));

  control.addEventListener("input", async () => {
    const position = control.value;
    const wanted = frame(position);
    values.forEach((_, other) => frame(other));
    output.value = values[position];
    control.setAttribute("aria-valuetext", values[position]);
    const loaded = await wanted.decode().then(() => true, () => false);
    if (!loaded) delete frames[position]; // so that the next move tries again
    if (position !== control.value) return;
    if (loaded) picture.src = wanted.src;
    else output.value += " (this picture did not load)";
  });
}
