"""A real git repository of a small program, and profiles whose lines are read from its text."""

import os
import random
import re
import subprocess

from server import message

CART = """package main

const rounds = 10

// price adds up a cart.
func price(items []int) int {
	total := 0
	for _, item := range items {
		total += item * 3
	}
	note("priced")
	return total
}

func label(name string) string {
	return "item " + name
}

func digest(data []byte) int {
	sum := 0
	for i := 0; i < rounds; i++ {
		sum = sum*31 + len(data)
	}
	return sum
}
"""
MAIN = """package main

func main() {
	note("starting")
	serve(nil, nil)
}

func serve(items []int, body []byte) {
	price(items)
	render(body)
	audit(body)
}

func render(page []byte) {
	note("rendering")
	copy(page, page[1:])
}

func audit(entry []byte) {
	digest(entry)
}
"""
# A frame is a function and a part of one of its lines.
SERVE = (("main", "serve("),)
PRICE = (*SERVE, ("serve", "price("))
RENDER = (*SERVE, ("serve", "render("))
DIGEST = (*SERVE, ("serve", "audit("), ("audit", "digest("), ("digest", "sum*31"))
COSTS = {
    (*PRICE, ("price", "* 3")): 1000,
    (*RENDER, ("render", "copy(")): 2000,
    DIGEST: 1000,
    (("main", "note("),): 3000,
    (*SERVE, ("serve", "func serve")): 3000,
}


class Repository:
    def __init__(self, folder, inside=""):
        self.folder, self.inside = folder, inside
        folder.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.write("cart.go", CART)
        self.write("main.go", MAIN)
        self.first = self.commit("Start")

    def git(self, *args, check=True):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        who = ("-c", "user.name=Test Author", "-c", "user.email=author@example.com")
        command = ["git", "-C", self.folder, *who, *args]
        done = subprocess.run(command, env=env, check=check, capture_output=True, text=True)
        return done.stdout.strip()

    def path(self, name):
        return self.folder / self.inside / name

    def write(self, name, text):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(text)

    def commit(self, subject):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def edit(self, subject, name, old, new):
        text = self.path(name).read_text()
        assert old in text, old
        self.write(name, text.replace(old, new))
        return self.commit(subject)

    def frame(self, function, part):
        """The file, first line and line, as the working tree has them."""
        for path in sorted(self.path("").glob("*.go")):
            lines = path.read_text().splitlines()
            for start, line in enumerate(lines):
                if re.match(rf"func {function}\(", line):
                    at = next(i for i in range(start, len(lines)) if part in lines[i])
                    return f"/build/shop/{path.name}", start + 1, at + 1
        raise AssertionError(function)

    def profile(self, costs, seed, kind="cpu:nanoseconds", rename=lambda path: path):
        """A pprof, with a little noise unless `seed` is None. A frame of four is taken as it is."""
        dice, strings, frames = random.Random(seed), {"": 0}, {}

        def text(value):
            return strings.setdefault(value, len(strings))

        def kind_of(name):
            return message(*zip((1, 2), map(text, name.split(":")), strict=True))

        fields = [(1, kind_of(kind)), (11, kind_of("cpu:nanoseconds")), (12, 1000)]
        for stack, cost in costs.items():
            ids = [frames.setdefault(frame, len(frames) + 1) for frame in stack]
            value = cost if seed is None else round(dice.gauss(cost, cost / 100))
            fields.append((2, message(*((1, id) for id in reversed(ids)), (2, 1000 * value))))
        for frame, id in frames.items():
            name, file, start, line = (
                frame if len(frame) == 4 else (f"main.{frame[0]}", *self.frame(*frame))
            )
            fields.append((4, message((1, id), (4, message((1, id), (2, line))))))
            fields.append(
                (5, message((1, id), (2, text(name)), (4, text(rename(file))), (5, start)))
            )
        return message(*fields, *((6, value) for value in strings))
