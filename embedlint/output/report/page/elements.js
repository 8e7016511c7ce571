"use strict";
// Building the page. Users' text only ever becomes a text node, never markup.

const find = (selector) => document.querySelector(selector);
const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

const html = (tag, attributes, ...children) => furnish(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Spreading a long list into a call would overflow the stack.
function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}

// Verdicts differ in shape as well as in colour.
function markPath(verdict, x, y, r) {
  const tip = r * 1.25;
  if (verdict === "under") return `M${x} ${y + tip}l${-tip} ${-2 * r}h${2 * tip}z`;
  if (verdict === "over") return `M${x} ${y - tip}l${tip} ${tip}l${-tip} ${tip}l${-tip} ${-tip}z`;
  if (verdict === "unknown") return `M${x - r} ${y - r / 3}h${2 * r}v${r / 1.5}h${-2 * r}z`;
  return `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
}

