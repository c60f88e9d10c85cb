"use strict";
// Building elements. Users' text enters the page only through make(), as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const percent = (share) => `${100 * share}%`;
const SVG_TAGS = ["svg", "path", "circle", "text", "title"];

function make(tag, attributes, ...children) {
  const namespace = `http://www.w3.org/${SVG_TAGS.includes(tag) ? "2000/svg" : "1999/xhtml"}`;
  const node = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else if (name === "style") Object.assign(node.style, value); // a content policy may forbid the attribute
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const section = (title, ...content) => make("section", {}, make("h3", {}, title), ...content);
// A line is a string, or a list of prose and code in turn.
const prose = (line) => [line].flat().map((span, at) => (at % 2 ? make("code", {}, span) : span));
const bullets = (lines) => make("ul", {}, lines.map((line) => make("li", {}, prose(line))));
const figure = (title, file) =>
  make("figure", {}, make("figcaption", {}, title),
    make("a", { href: file, target: "_blank" }, make("img", { src: file, alt: title })));

// Long names often differ only in their last characters, so it is the middle that gives way.
function shortened(name) {
  const characters = [...name];
  const split = Math.max(0, characters.length - 14);
  return make("p", { class: "name short", title: name },
    make("span", {}, characters.slice(0, split).join("")), make("span", {}, characters.slice(split).join("")));
}

function copyable(title, command) {
  const text = make("pre", {}, command);
  const button = make("button", {
    onclick: async () => {
      getSelection().selectAllChildren(text);
      const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
      button.textContent = copied ? "Copied" : "Press Ctrl-C";
    },
  }, "Copy");
  return section(title, make("div", { class: "command" }, text, button));
}
