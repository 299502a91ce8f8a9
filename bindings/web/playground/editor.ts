// CodeMirror, with the history and the place of each file.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import type { Diagnostic } from "massforge";
import { isRules } from "./work.js";

type Location = NonNullable<Diagnostic["location"]>;

/** Rules are mostly inline tables, whose keys CodeMirror's own TOML mode does not tell from values. */
const toml = StreamLanguage.define<{ closer?: string }>({
  startState: () => ({}),
  token(stream, state) {
    state.closer ??= (stream.match(/^("""|''')/) as RegExpMatchArray | null)?.[0];
    if (state.closer) {
      if (stream.skipTo(state.closer) && stream.match(state.closer)) state.closer = undefined;
      else stream.skipToEnd();
      return "string";
    }
    if (stream.match(/^#.*/)) return "comment";
    if (stream.sol() && stream.match(/^\[[^,#]*\]/)) return "heading";
    if (stream.match(/^[\w.-]+(?=\s*=)/)) return "propertyName";
    if (stream.match(/^("(\\.|[^"\\])*"?|'[^']*'?)/)) return "string";
    if (stream.match(/^(true|false|[+-]?\d[\w.]*)/)) return "number";
    if (!stream.match(/^[\w.-]+/)) stream.next();
    return "punctuation";
  },
  languageData: { commentTokens: { line: "#" } },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)" },
  { tag: tags.heading, color: "var(--accent)", fontWeight: "650" },
  { tag: tags.string, color: "light-dark(#0b7568, #5fd3c0)" },
  { tag: tags.number, color: "light-dark(#b4500d, #ffa05c)" },
  { tag: tags.punctuation, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--mono)" },
  ".cm-lineWrapping .cm-line": { paddingLeft: "calc(4ch + 6px)", textIndent: "-4ch" },
  ".cm-gutters": { border: "0", background: "var(--card)", color: "var(--muted)" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: "var(--wash)" },
  ".cm-cursor": { borderColor: "var(--text)" },
  ".cm-selectionBackground": {
    background: "color-mix(in srgb, var(--accent) 28%, transparent) !important",
  },
  ".cm-tooltip, .cm-panels": {
    borderColor: "var(--edge)",
    background: "var(--card)",
    color: "inherit",
  },
  ".cm-button, .cm-textfield": { height: "auto", background: "var(--card)", fontSize: "12px" },
  ".cm-panel label": { display: "inline" },
  ".cm-panel input[type=checkbox]": { height: "auto" },
});

export class Editor {
  readonly #view: EditorView;
  readonly #onEdit: (text: string) => void;
  readonly #states = new Map<string, EditorState>();
  #name: string | undefined;

  constructor(parent: HTMLElement, onEdit: (text: string) => void) {
    this.#view = new EditorView({ parent });
    this.#onEdit = onEdit;
  }

  forgetFiles() {
    this.#states.clear();
    this.#name = undefined;
  }

  show(name: string, text: string) {
    if (this.#name !== undefined) this.#states.set(this.#name, this.#view.state);
    const known = this.#states.get(name);
    const state = known?.doc.eq(known.toText(text)) ? known : this.#newState(name, text);
    this.#name = name;
    if (state === this.#view.state) return;
    this.#view.setState(state);
    this.#view.dispatch({
      effects: EditorView.scrollIntoView(state.selection.main, { y: "center" }),
    });
  }

  /** Underlines those that are in the file on show. */
  underline(diagnostics: readonly Diagnostic[]) {
    const { state } = this.#view;
    const marks = diagnostics.flatMap(({ severity, message, help, location }) => {
      if (!location || location.file !== this.#name) return [];
      const text = help ? `${message}\n${help}` : message;
      return [{ ...rangeOf(state.doc, location), severity, message: text }];
    });
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  goTo(location: Location) {
    const { from, to } = rangeOf(this.#view.state.doc, location);
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    this.#view.dispatch({ selection: { anchor: from, head: to }, effects });
    this.focus();
  }

  focus() {
    this.#view.focus();
  }

  #newState(name: string, doc: string): EditorState {
    const extensions = [
      basicSetup,
      lintGutter(),
      theme,
      isRules(name) ? [toml, syntaxHighlighting(colours), EditorView.lineWrapping] : [],
      EditorView.contentAttributes.of({ "aria-label": name }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) this.#onEdit(state.doc.toString());
      }),
    ];
    return EditorState.create({ doc, extensions });
  }
}

/** The engine counts code points, and the editor UTF-16 units. */
function rangeOf(doc: Text, { line, column, length }: Location): { from: number; to: number } {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  const skip = (start: number, points: number) => {
    let at = start;
    for (let left = points; left > 0 && at < text.length; left--) {
      at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    }
    return at;
  };
  const start = skip(0, column - 1);
  return { from: from + start, to: from + skip(start, length) };
}
