// report/html/script/tip.js: the text that follows the pointer.

import { element } from "./dom.js";

/** @type {(text: string, event: PointerEvent) => void} */
export function showTip(text, { clientX, clientY, pointerType }) {
    const tip = element("tip");
    const page = document.documentElement;
    tip.hidden = pointerType === "touch";
    tip.textContent = text;
    tip.style.left = "0";
    const left = Math.min(clientX + 12, page.clientWidth - tip.offsetWidth - 4);
    const top = Math.min(clientY + 16, page.clientHeight - tip.offsetHeight - 4);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${Math.max(top, 0)}px`;
}

/** @type {() => void} */
export function hideTip() {
    element("tip").hidden = true;
}
