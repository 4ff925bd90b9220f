/**
 * Prepares an element for a click or a key: the first visible one that matches, or else the first.
 * @param {string} selector
 * @param {"click"|"focus"} purpose
 * @returns {{fault?: string, x?: number, y?: number}} where the mouse must click, if it must
 */
(selector, purpose) => {
	/** @type {HTMLElement[]} */
	let all;
	try {
		all = [...document.querySelectorAll(selector)];
	} catch {
		return { fault: "is not valid CSS" };
	}
	const element = all.find((one) => one.getClientRects().length > 0 && getComputedStyle(one).visibility === "visible") ?? all[0];
	if (!element) return { fault: "matches no element on the page" };
	if (element.matches(":disabled")) return { fault: "matches an element that is disabled" };
	if (purpose === "focus") {
		if (!element.contains(document.activeElement)) element.focus();
		// A part of an editor has the focus through the editor.
		const focused = element.contains(document.activeElement) || (element.isContentEditable && document.activeElement.contains(element));
		return focused ? {} : { fault: "matches an element that does not take the focus" };
	}
	element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
	const box = element.getBoundingClientRect();
	const x = box.left + box.width / 2;
	const y = box.top + box.height / 2;
	if (element.contains(document.elementFromPoint(x, y))) return { x, y };
	// The mouse would hit whatever covers the element.
	element.focus();
	element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
	return {};
}
