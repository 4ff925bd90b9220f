/**
 * Describes the field that has the focus, and inserts text there if it is given.
 * @param {string} [text]
 * @returns {?{kind: "input"|"textarea"|"editor"|"other", room?: number}} null if it takes no text
 */
(text) => {
	/** @type {any} */
	let field = document.activeElement;
	for (let inner; (inner = field?.shadowRoot?.activeElement ?? field?.contentDocument?.activeElement); ) field = inner;
	// Neither another site's frame nor an editor that draws itself can be looked into.
	if (field?.editContext || field?.localName === "iframe") return { kind: "other" };
	if (!field?.matches(":read-write")) return null;
	const kind = field.isContentEditable ? "editor" : field.localName;
	if (!text) {
		if (!(field.maxLength >= 0)) return { kind };
		return { kind, room: field.maxLength - field.value.length + field.selectionEnd - field.selectionStart };
	}

	const event = { inputType: "insertText", data: text, bubbles: true, composed: true };
	// An editor that keeps a model of its own takes the text from this event.
	if (!field.dispatchEvent(new InputEvent("beforeinput", { ...event, cancelable: true }))) return { kind };
	if (kind === "editor") {
		const lines = field.ownerDocument.createElement("span");
		lines.style.whiteSpace = "pre-wrap";
		// innerText makes a <br> of each newline. ProseMirror needs that, and Quill would drop it.
		lines[field.matches(".ql-editor") ? "textContent" : "innerText"] = text;
		const selection = field.getRootNode().getSelection();
		selection.deleteFromDocument();
		selection.getRangeAt(0).insertNode(lines);
		selection.collapse(lines, lines.childNodes.length);
	} else {
		field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
	}
	field.dispatchEvent(new InputEvent("input", event));
	return { kind };
}
