// Who is at this tab. It stays out of the address, or a shared link would pass the name on.

const NAME_KEY = "trustskin-name";

// A new tab starts with the name last used in this browser, and from then on keeps its own.
function ownName() {
  if (sessionStorage.getItem(NAME_KEY) === null) sessionStorage.setItem(NAME_KEY, localStorage.getItem(NAME_KEY) ?? "");
  return sessionStorage.getItem(NAME_KEY);
}

function nameField(input, changed) {
  input.value = ownName();
  input.onchange = () => {
    input.value = input.value.trim().replace(/\s+/g, " ");
    for (const storage of [sessionStorage, localStorage]) storage.setItem(NAME_KEY, input.value);
    changed();
  };
  input.onkeydown = (event) => ["Enter", "Escape"].includes(event.key) && input.blur();
}

// Whether a key belongs to the control that has the focus. A list that is closed takes no letters.
function isTyping(event) {
  const target = event.composedPath()[0];
  if (!target.matches?.("textarea, input:not([type=checkbox], [type=radio], [type=range])")) return false;
  return target.role !== "combobox" || target.ariaExpanded === "true";
}
