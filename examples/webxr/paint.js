// Textures for three.html and aframe.html, painted on a canvas so that no picture need be stored.

export function paint(kind, hue) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
  const pen = canvas.getContext("2d");
  const shade = (lightness) => `hsl(${hue + 20 * Math.random()} 35% ${lightness + 14 * Math.random()}%)`;
  pen.fillStyle = shade(kind === "mottle" ? 40 : 22);
  pen.fillRect(0, 0, 256, 256);
  if (kind === "bricks") {
    for (let row = 0; row < 8; row++) {
      for (let x = (row % 2) * -32; x < 256; x += 64) {
        pen.fillStyle = shade(45);
        pen.fillRect(x + 1, row * 32 + 1, 62, 30);
      }
    }
  }
  for (let spot = 0; spot < 500; spot++) {
    pen.globalAlpha = kind === "mottle" ? 0.5 : 0.15;
    pen.fillStyle = shade(25 + 30 * Math.random());
    pen.beginPath();
    pen.arc(256 * Math.random(), 256 * Math.random(), 2 + 10 * Math.random(), 0, 2 * Math.PI);
    pen.fill();
  }
  return canvas;
}

export function write(words) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 128 });
  const pen = Object.assign(canvas.getContext("2d"), { font: "bold 56px sans-serif", textAlign: "center" });
  pen.fillStyle = "#e8e0c8";
  pen.fillRect(0, 0, 256, 128);
  pen.fillStyle = "#222";
  pen.fillText(words, 128, 84);
  return canvas;
}
