// Paper cannot be clicked, so before printing the page opens up what a click would show.
import { find, html } from "./dom.js";

/**
 * Tables and charts listen for "beforepaper" and "afterpaper".
 * @param {string} type
 */
function tell(type) {
  for (const node of document.querySelectorAll(".table, .plot")) node.dispatchEvent(new Event(type));
}

/** @param {() => Node[]} others Makes what the page holds, but does not show now. */
export function prepareForPrinting(others) {
  /** @type {HTMLDetailsElement[]} */
  let opened = [];
  const restore = () => {
    for (const node of document.querySelectorAll(".paper-only")) node.remove();
    for (const details of opened) details.open = false;
    tell("afterpaper");
  };
  addEventListener("afterprint", restore);
  addEventListener("beforeprint", () => {
    restore();
    const rest = html("div", { class: "paper-only" }, ...others());
    for (const node of rest.querySelectorAll("[id]")) node.removeAttribute("id");
    find("main").append(rest);
    tell("beforepaper");
    opened = [...document.querySelectorAll("details")].filter((details) => !details.open);
    for (const details of opened) details.open = true;
  });
}
