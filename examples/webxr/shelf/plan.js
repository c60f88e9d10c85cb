// What stands on the shelf. benchmarks/culprits.py knows the same names and bugs.

const NAMES = [
  "Anvil",
  "Bell",
  "Clock",
  "Drum",
  "Easel",
  "Flask",
  "Globe",
  "Helmet",
  "Inkpot",
  "Jar",
  "Kettle",
  "Lamp",
];
const BUGS = ["left-only", null, "moved", "tint", null, "right-only", "words", null, "shrunk", "shader", null, "faded"];
const seed = Number(new URLSearchParams(location.search).get("seed"));

export const SIZE_M = 0.32;

// `eyes` holds what each eye is shown. With the bug "shader" they are alike, and the shader itself drops the right.
export const things = NAMES.map((name, index) => {
  const bug = BUGS[(index + seed) % BUGS.length];
  const colour = [0, 2, 4].map((phase) => 0.65 + 0.3 * Math.sin(1.7 * index + phase));
  const place = [0.66 * ((index % 4) - 1.5), 1.6 + 0.62 * (Math.floor(index / 4) - 1), -2];
  const left = { visible: bug !== "right-only", place, colour, scale: 1, opacity: 1, words: 0 };
  const changes = {
    "left-only": { visible: false },
    "right-only": { visible: true },
    moved: { place: [place[0] + 0.08, place[1], place[2]] },
    tint: { colour: colour.map((level) => 0.75 * level) },
    words: { words: 1 },
    shrunk: { scale: 0.7 },
    faded: { opacity: 0.5 },
  };
  return { name, bug, isBall: index % 2 === 1 && bug !== "words", eyes: [left, { ...left, ...changes[bug] }] };
});

export const WORDS = ["IN", "OUT"];

export function vrButton(enter) {
  document.body.append(Object.assign(document.createElement("button"), { textContent: "Enter VR", onclick: enter }));
}
