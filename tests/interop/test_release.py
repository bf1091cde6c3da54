"""`make dist` and `make deb`. The tarball's build is only planned, to save time."""

import re
import subprocess
import unittest
import urllib.request

from harness import ROOT, SHOP, TIMEOUT, Case, needs


class Release(Case):
    def run_program(self, *args, cwd=ROOT):
        env = {k: v for k, v in self.env.items() if k not in ("MAKEFLAGS", "MFLAGS")}
        return subprocess.check_output(args, cwd=cwd, env=env, text=True)

    def version(self):
        return self.profdb("--version").stdout.split()[1]

    @needs("git")
    @unittest.skipUnless((ROOT / ".git").exists(), "not a git checkout")
    def test_the_tarball_has_all_that_a_build_needs(self):
        name = f"profdb-{self.version()}"
        self.run_program("make", "-s", "dist")
        self.run_program("tar", "xf", ROOT / f"build/{name}.tar.gz", cwd=self.dir)
        self.assertIn("-o build/profdb", self.run_program("make", "-n", cwd=self.dir / name))

    @needs("dpkg-shlibdeps")
    def test_the_package_diffs_and_serves_its_pages(self):
        self.run_program("make", "-s", "deb")
        (package,) = ROOT.glob(f"build/profdb_{self.version()}_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends")
        for library in ("liblmdb0", "libcurl4", "libedit2", "libmicrohttpd12"):
            self.assertIn(library, depends)
        self.run_program("dpkg-deb", "--extract", package, self.dir)
        program = self.dir / "usr/bin/profdb"
        unit = (self.dir / "usr/share/doc/profdb/examples/profdb.service").read_text()
        self.assertIn("ExecStart=/usr/bin/profdb ", unit)
        diff = self.run_program(program, "diff", SHOP / "base", SHOP / "slower", cwd=self.dir)
        self.assertIn("applyDiscounts", diff)

        command = [program, "serve", "--listen", "127.0.0.1:0"]
        options = {"cwd": self.dir, "env": self.env, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **options) as server:
            try:
                url = re.search(r"http://\S+", server.stderr.readline())[0]
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with direct.open(url, timeout=TIMEOUT) as page:
                    self.assertIn(b"<script", page.read())
            finally:
                server.terminate()
