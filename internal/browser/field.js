/**
 * Describes the field that has the focus.
 * @returns {?{oneLine?: boolean, room?: number}} null if it takes no text
 */
() => {
	/** @type {any} */
	let field = document.activeElement;
	for (let inner; (inner = field?.shadowRoot?.activeElement ?? field?.contentDocument?.activeElement); ) field = inner;
	// Another site's frame cannot be looked into.
	if (field?.isContentEditable || field?.editContext || field?.localName === "iframe") return {};
	if (!field?.matches("input:read-write, textarea:read-write")) return null;
	const kept = field.value.length - (field.selectionEnd - field.selectionStart);
	return { oneLine: field.localName === "input", room: field.maxLength < 0 ? undefined : field.maxLength - kept };
}
