// Every page works without this. It adds searching, the arrow keys, a button to print, and the saving of answers.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\u2019/g, "'");

for (const part of all("[data-scripted]")) part.hidden = false;
for (const button of all("[data-print]")) button.onclick = () => print();

addEventListener("keydown", (event) => {
  const way = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (way && !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey)) all(`a[rel=${way}]`)[0]?.click();
});

if (all("#found").length) {
  const [field] = all("[name=q]"), [found] = all("#found");
  const people = all(".people li").map((item) => [item, folded(`${item.dataset.names} ${all("bdi", item).map((one) => one.textContent)}`)]);
  const search = () => {
    const words = folded(field.value).split(/[\s,]+/).filter(Boolean);
    for (const [item, names] of people) item.hidden = !words.every((word) => names.includes(word));
    const shown = people.filter(([item]) => !item.hidden).length;
    found.textContent = !words.length ? "" : shown ? `${shown} of ${people.length}` : "Nobody here has that name.";
  };
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.oninput = search;
  field.form.onsubmit = (event) => event.preventDefault();
  addEventListener("pageshow", () => field.value && search()); // going back restores what was typed
}

for (const form of all("#answers")) {
  let isSaved = true;
  // An apostrophe keeps a formula text in a spreadsheet.
  const cell = (text) => `"${text.trim().replace(/^'*[-=+@\uff1d\uff0b\uff0d\uff20]/, "'$&").replace(/"/g, '""')}"`;
  form.oninput = () => { isSaved = false; };
  form.onkeydown = (event) => { if (event.key === "Enter" && event.target.matches("input")) event.preventDefault(); };
  addEventListener("beforeunload", (event) => { if (!isSaved) event.preventDefault(); });
  form.onsubmit = (event) => {
    event.preventDefault();
    const rows = all("[data-number]", form).map((one) => {
      const [name, notes] = all("input", one).map((input) => cell(input.value));
      return [one.dataset.number, name, cell(form.elements.from.value), notes].join();
    });
    const table = new Blob([["\ufeffnumber,name,from,notes", ...rows, ""].join("\r\n")], { type: "text/csv" });
    isSaved = true;
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(table), download: "answers.csv" }).click();
    all("[role=status]", form)[0].textContent = "Look for answers.csv among your downloads, and send it back.";
  };
}
