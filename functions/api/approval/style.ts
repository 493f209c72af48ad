export const STYLE = `
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #16191f; --soft: #565e6c; --line: #dde0e6;
  --edge: #7b8494; --accent: #1f55d0; --on-accent: #fff; --tint: #eef3fe; --bad: #b3261e; --bad-tint: #fdf0ef; --good: #17703f; }
@media (prefers-color-scheme: dark) {
  :root { --page: #101216; --card: #1a1d23; --ink: #eceef2; --soft: #a6aebc; --line: #30353f; --edge: #78818f;
    --accent: #8fb2ff; --on-accent: #0b1630; --tint: #1f2940; --bad: #ffaaa2; --bad-tint: #37201f; --good: #74d69c; }
}
* { box-sizing: border-box; }
body { margin: 0; padding: clamp(.75rem, 8vw - 1.25rem, 4rem) .75rem; background: var(--page); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 36rem; margin: auto; padding: clamp(1.25rem, 5vw, 2.25rem); background: var(--card);
  border: 1px solid var(--line); border-radius: .875rem; }
h1 { margin: 0 0 1.25rem; font-size: 1.5rem; line-height: 1.25; white-space: pre-wrap; }
p { margin: 0 0 1rem; }
.kicker { margin-bottom: .25rem; color: var(--soft); font-size: .875rem; font-weight: 600; }
.hint, footer { color: var(--soft); font-size: .875rem; font-weight: 400; }
p.hint { margin: 0 0 .375rem; }
footer { margin-top: 1.5rem; }
footer p { margin: .25rem 0 0; }
.shown { margin-bottom: 1.5rem; }
.text, pre { white-space: pre-wrap; unicode-bidi: plaintext; }
pre, .code { font: .875rem/1.5 ui-monospace, monospace; }
textarea.code { font-size: 1rem; }
pre, dl, dd, ul { margin: 0; }
ul { padding-left: 1.25rem; }
li + li { margin-top: .25rem; }
dt { color: var(--soft); }
.shown > dl { border-bottom: 1px solid var(--line); }
.shown > dl > div { padding: .625rem 0; border-top: 1px solid var(--line); }
dd dl > div { display: flex; flex-wrap: wrap; column-gap: .5rem; }
dd dl dl { padding-left: .75rem; border-left: 2px solid var(--line); }
@media (min-width: 34rem) { .shown > dl > div { display: grid; grid-template-columns: 9rem minmax(0, 1fr); gap: 1rem; } }
.field { min-width: 0; margin: 0 0 1.25rem; padding: 0; border: 0; }
.field > label:not(.choice), legend { display: block; margin-bottom: .375rem; padding: 0; font-weight: 600; }
input:not([type=radio]), textarea { display: block; width: 100%; min-height: 2.875rem; padding: .625rem .75rem; font: inherit;
  color: inherit; background: var(--card); border: 1px solid var(--edge); border-radius: .5rem; }
textarea { resize: vertical; }
.field [aria-invalid] { border: 2px solid var(--bad); }
.choice { display: flex; gap: .75rem; align-items: center; min-height: 2.875rem; margin-bottom: .5rem; padding: .5rem .75rem;
  border: 1px solid var(--edge); border-radius: .5rem; cursor: pointer; }
.choice:has(:checked) { border-color: var(--accent); background: var(--tint); }
.choice input { flex: none; width: 1.125rem; height: 1.125rem; margin: 0; accent-color: var(--accent); }
.buttons { display: flex; flex-wrap: wrap; gap: .75rem; }
button { flex: 1 1 7rem; min-height: 3rem; padding: .5rem 1rem; font: inherit; font-weight: 600; color: var(--on-accent);
  background: var(--accent); border: 1px solid var(--accent); border-radius: .5rem; cursor: pointer; }
button.quiet { color: var(--ink); background: none; border-color: var(--edge); }
button:hover { opacity: .88; }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
details { margin-top: .5rem; }
.buttons + details, form + details { margin-top: 1rem; }
summary { padding: .625rem 0; color: var(--accent); cursor: pointer; }
details form + form { margin-top: 1.5rem; }
.fault { padding: .75rem 1rem; color: var(--bad); background: var(--bad-tint); border-left: 4px solid; border-radius: .25rem; }
.fault:focus { outline: none; }
.ending { text-align: center; }
.ending h1 { margin-bottom: .5rem; }
.ending p { margin: 0; color: var(--soft); }
.mark { width: 3.5rem; margin-bottom: .75rem; fill: none; stroke: var(--soft); stroke-width: 1.5; stroke-linecap: round;
  stroke-linejoin: round; }
.mark.good { stroke: var(--good); }
`;
