# awk -f bundle.awk ENTRY.js: joins an ES module and those that it imports into one script, since a
# lone HTML file has nowhere to import from. Each module becomes a function with its own scope.
# It knows only `import { a, b } from "./name.js";` and `export` before a declaration.

function fail(message) {
    print "bundle.awk: " message >"/dev/stderr"
    exit 1
}

function bundle(name,    path, line, more, body, exported, from, word, count) {
    if (state[name] == "done")
        return
    if (state[name] == "open")
        fail(name " imports itself in a circle")
    state[name] = "open"
    path = folder name
    while ((getline line <path) > 0) {
        if (line ~ /^import /) {
            while (line !~ /;$/ && (getline more <path) > 0)
                line = line more
            if (!match(line, /[}] from "[.]\/[a-z-]+[.]js";$/))
                fail(path ": cannot follow " line)
            from = substr(line, RSTART + 10, RLENGTH - 12)
            line = "const " substr(line, 8, RSTART - 7) " = modules[\"" from "\"];"
            bundle(from)
        } else if (sub(/^export /, "", line)) {
            count = split(line, word, /[ (]/)
            if (count < 2 || word[1] !~ /^(async|class|const|function)$/)
                fail(path ": cannot export " line)
            exported = exported (word[1] == "async" ? word[3] : word[2]) ", "
        }
        body = body line "\n"
    }
    if (body == "")
        fail("cannot read " path)
    state[name] = "done"
    printf "modules[\"%s\"] = (() => {\n%sreturn { %s};\n})();\n", name, body, exported
}

BEGIN {
    folder = entry = ARGV[1]
    sub(/[^\/]*$/, "", folder)
    sub(/.*\//, "", entry)
    print "const modules = {};"
    bundle(entry)
}
