const form = document.querySelector("form");
const items = [...document.querySelectorAll("[data-verdict]")].map((item) => [item, item.textContent.toLowerCase()]);

function filter() {
  const words = form.elements.words.value.toLowerCase().split(/\s+/);
  for (const [item, text] of items) {
    item.hidden = !form.elements[item.dataset.verdict].checked || !words.every((word) => text.includes(word));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("[data-verdict]:not([hidden])");
  }
  const count = (selector) => document.querySelectorAll(selector).length;
  form.querySelector("output").value = `${count("article:not([hidden])")} of ${count("article")}`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
// A link must be able to reach a claim that the filter hides.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && document.getElementById(link.getAttribute("href").slice(1))?.hidden) {
    form.reset();
    filter();
  }
});
addEventListener("beforeprint", () => document.querySelectorAll("details:not(.code)").forEach((each) => (each.open = true)));
filter();
