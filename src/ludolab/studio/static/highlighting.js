// Highlighting and completion for both languages, from the words that the server lists.

const SORTS = { keywords: "keyword", classes: "type", functions: "function", constants: "constant" };

const THEME = {
  base: "vs",
  inherit: true,
  rules: [
    { token: "comment", foreground: "667085", fontStyle: "italic" },
    { token: "keyword", foreground: "3048b8", fontStyle: "bold" },
    { token: "type", foreground: "0b7259" },
    { token: "function", foreground: "8339b8" },
    { token: "attribute", foreground: "5a6475" },
    { token: "constant", foreground: "a34d00" },
    { token: "number", foreground: "a34d00" },
    { token: "string", foreground: "b02a5b" },
  ],
  colors: {
    "editor.foreground": "#1b2230",
    "editorLineNumber.foreground": "#737d8f",
    "editor.lineHighlightBackground": "#f5f6f9",
  },
};

export function registerLanguages(monaco, words) {
  monaco.editor.defineTheme("ludolab", THEME);
  const known = Object.fromEntries(Object.entries(SORTS).map(([sort, token]) => [`@${sort}`, token]));
  const ownRules = {
    vgdl: [[/\w+(?==)/, "attribute"]],
    sgdl: [
      [/"[^"]*"/, "string"],
      [/\p{Lu}[\p{L}\w]*/u, "type"],
    ],
  };
  for (const [id, lists] of Object.entries(words)) {
    monaco.languages.register({ id });
    monaco.languages.setLanguageConfiguration(id, {
      comments: { lineComment: "#" },
      brackets: [
        ["(", ")"],
        ["[", "]"],
      ],
    });
    const root = [
      [/#.*/, "comment"],
      ...ownRules[id],
      [/\d+(\.\d+)?%?/, "number"],
      [/[\p{L}\w]+/u, { cases: { ...known, "@default": "" } }],
    ];
    monaco.languages.setMonarchTokensProvider(id, { ...lists, unicode: true, tokenizer: { root } });
    monaco.languages.registerCompletionItemProvider(id, {
      provideCompletionItems(model) {
        const all = new Set([...Object.values(lists).flat(), ...(model.getValue().match(/[A-Za-z]\w{2,}/g) ?? [])]);
        return {
          suggestions: [...all].map((label) => ({
            label,
            insertText: label,
            kind: monaco.languages.CompletionItemKind.Text,
          })),
        };
      },
    });
  }
}
