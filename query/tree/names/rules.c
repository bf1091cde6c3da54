/* A number goes where it names generated glue, a copy of a function, or something of one run. It
 * stays where it tells apart code that someone wrote: lambda$main$0, Outer$1, main.run.func2. */
#include "query/tree/names/rules.h"

#define HEX "[0-9a-fA-F]"
#define ADDRESS "0x" HEX "++"
#define UUID HEX "{8}(?:-" HEX "{4}){3}-" HEX "{12}"
#define SYMBOL_END "(?=[.+@ ]|$)"
#define CLASS_END "(?=[./;:]|$)"
/* What the JVM adds to the name of a class that it makes at run time, as each tool spells it. */
#define HIDDEN "(?:[./+_]" ADDRESS "(?:[./]\\d++)?|[./]\\d++)"
#define CLONE                                                                                 \
    "\\.(?:(?:isra|constprop|part|cold|lto_priv|localalias|clone|specialized|memprof|__uniq|" \
    "__part|argprom|argelim|simdclone)\\.\\d++|llvm\\." HEX                                   \
    "++|localalias|argprom|argelim|cfi_jt|abi0|abiinternal)"
/* As wide as an address that the loader picks. Shorter ones are the same in each run. */
#define LOADED "0*+" HEX "{9,16}+"
#define TIER "(?:QuickJitted|MinOptJitted|PreJIT|ReadyToRun|(?:Optimized|Instrumented)Tier\\w*+)"
#define ANONYMOUS "(?:\\(anon(?:ymous(?: function)?)?\\)|<anonymous>|anonymous)"
/* P256 and sha-512 are more likely code than processes. */
#define NO_KEY_SIZE "(?!(?:128|192|224|256|384|512|521)$)"
/* A relative path lies within its checkout. */
#define ABSOLUTE "^(?=[/\\\\]|\\w++:)"
#define LINE "(:\\d++(?::\\d++)?)"

/* clang-format off */
const struct pdb_name_rule pdb_name_rules[] = {
    /* Profilers and linkers. */
    {"send_[k]", "send", "_[", "(?<=.)_\\[[kjiw01]\\](?=(?::\\d++)?$)"},
    {"send+0x1f/0x90", "send", "+0x", "\\+" ADDRESS "(?:/" ADDRESS ")?(?= |$)"},
    {"memcpy@@GLIBC_2.14", "memcpy", "@", "(?<=\\w)@@?[A-Z][A-Z0-9]*+_\\d[\\d._]*+(?=@|$)"},
    {"0x00007f3a12bc4d10", "[unknown]", "0x", "(?<=^|`)0x" LOADED "(?= \\(|$)", "[unknown]"},
    {"[libc.so.6 <7f3a12bc4d10>]", "[libc.so.6]", ">]|@0x", " <" LOADED ">(?=\\]$)|@0x" LOADED "$"},
    {"<Cart object at 0x7f3a12bc4d10>", "<Cart object>", " at 0x", " at " ADDRESS "(?=>)"},
    {"#<Class:0x00007f3a12bc4d10>#call", "#<Class>#call", ":0x", "(?<=\\w):0x" LOADED "(?=[> ])"},

    /* Processes and threads. */
    {"[main tid=4711]", "[main]", " tid=", " tid=\\d++(?=\\])"},
    {"[tid=4711]", "thread", "[tid=", "^\\[tid=\\d++\\]$", "thread"},
    {"[JIT] tid 4711", "[JIT] tid", "id 0|id:|id=|ID 0|ID:|ID=",
     "(?i)(?<![^ [(])((?:p|t|thread_|process_)id)(?:[ =]|: ?)\\d++(?![^] ),:])", "$1"},
    {"process 29:\"python job.py\"", "process:\"python job.py\"", "rocess 0",
     "^([Pp]rocess) \\d++(?=:|$| [Tt]hread )", "$1"},
    {"thread (0x7F3A12BC): MainThread", "thread: MainThread", "hread (0",
     "^([Tt]hread) \\((?:" ADDRESS "|\\d++)\\)(?: CPU=[\\d.,]++ms)?(?=[: ]|$)", "$1"},
    {"Thread 7f3a12bc", "Thread", "hread |Thread_0",
     "^((?:[Pp]rocess )?(?:Thread(?=_)|[Tt]hread(?= )))[ _](?:0x|#|\\d++:)?(?=[a-f]*+\\d)"
     "[0-9a-f]{4,}+(?=[: ]|$)", "$1"},
    {"Process64 shop (4711) Args: -v", "Process64 shop Args: -v", "Process00 ",
     "^(Process(?:32|64) \\S++) \\(\\d++\\)", "$1"},
    {"Process64 Process(4711) (4711)", "Process64 Process", " Process(0",
     "^(Process(?:32|64) Process)\\(\\d++\\)", "$1"},
    {"T0:4330", "thread", "T0", "^T(?:\\d++:[0-9a-f]++|\\d{4,}+|\\d[0-9a-f]{7,}+)$", "thread"},

    /* Files of generated code, and libraries that are unpacked under a new name for each run. */
    {"[perf-4711.map]", "[perf.map]", "perf-0", "(?<=perf)-\\d++(?=\\.map)"},
    {"[jitted-4711-52.so]", "[jitted.so]", "jitted-0|jit-0",
     "(?:(?<=jitted)-\\d++-\\d++(?=\\.so)|(?<=\\bjit)-\\d++(?=\\.dump))"},
    {"libzstd-jni-8261937465019283746.so.compress", "libzstd-jni-.so.compress", "00.so|00.tmp",
     "(?<!\\d)\\d{9,}+(?=\\.(?:so|tmp)\\b)"},
    {"snappy-1.1.8-d1f9bd24-4cc8-4571-b71c-1698b83f1af1-libsnappyjava.so",
     "snappy-1.1.8-libsnappyjava.so", "-lib|.so", "-" UUID "(?=-lib|\\.so\\b)"},
    {"[tmpk3_x9a1z.so]", "[tmp.so]", "tmp", "(?<=\\btmp)\\w{6,10}+(?=\\.so\\b)"},
    {"[libstd-0123456789abcdef.so]", "[libstd.so]", "-", "(?<=\\w)-[0-9a-f]{16}(?=\\.so\\b|\\]$|$)"},

    /* GCC, LLVM and Go. */
    {"send.isra.0.part.3.argelim", "send",
     ".isra.|.constprop.|.part.|.cold.|.lto_priv.|.localalias|.clone.|.specialized.|.memprof.|.__|"
     ".argprom|.argelim|.simdclone.|.llvm.|.cfi_jt|.abi", CLONE SYMBOL_END},
    {"send() [clone .constprop.0] [clone .cold]", "send()", " [clone .| (.",
     " \\[clone (?:" CLONE "|\\.cold)++\\]| \\((?:" CLONE "|\\.cold)++\\)"},
    /* Not from what may be a Go function or a Java method called cold. */
    {"PyObject_Call.cold", "PyObject_Call", ".cold",
     "(?:^(?!main\\.cold$|[A-Z][^_:]*+$)|`)[^./`]++\\K\\.cold(?= |$)"},
    {"std::sort[abi:ne180100](int*)", "std::sort(int*)", "[abi:", "\\[abi:\\w++\\]"},
    {"main.(*List[go.shape.[]int]).Push", "main.(*List[...]).Push", "[go.shape.",
     "\\[(?=go\\.shape\\.)((?:[^][]++|\\[(?1)\\])*+)\\]", "[...]"},
    {"_cgo_1a2b3c4d5e6f_Cfunc_send", "_cgo_Cfunc_send", "_cgo_|bpf_prog_",
     "(?<=^_cgo|^bpf_prog)_[0-9a-f]{12,16}+(?=_\\w)"},

    /* OCaml and Julia number each function. An anonymous one has nothing else. */
    {"camlCart__total_1234", "camlCart__total", "caml",
     "^(caml[A-Z]\\w*?(?:__|[.$])(?!(?:\\w*__)?fun_\\d)\\w+)_\\d{2,}+$", "$1"},
    {"julia_total_1234", "julia_total", "julia_|jfptr_", "^((?:julia|jfptr)_.+)_\\d{2,}+$", "$1"},

    /* Rust: the hash of a legacy name, and the disambiguator of a crate. */
    {"shop::run::h0123456789abcdef", "shop::run", "::h", "::h[0-9a-f]{16}" SYMBOL_END},
    {"shop[3c1c0a9e5f7b2d41]::run", "shop::run", "]::", "\\[[0-9a-f]{8,16}\\](?=::)"},

    /* The JVM, and libraries that generate classes for it. */
    {"Cart$$Lambda$14/0x0000000800c03000.run", "Cart$$Lambda.run", "$$Lambda",
     "(?<=\\$\\$Lambda)(?:\\$\\d++" HIDDEN "?|" HIDDEN ")(?!\\w)"},
    {"LambdaForm$DMH.1175962212.invoke", "LambdaForm$DMH.invoke", "LambdaForm$",
     "(LambdaForm\\$[A-Za-z]++)" HIDDEN CLASS_END, "$1"},
    {"a.Hidden/0x0000000800c03000.run", "a.Hidden.run", "0x0000",
     "[./+]0x0000" HEX "{12}(?:[./]\\d++)?" CLASS_END},
    {"GeneratedMethodAccessor42.invoke", "GeneratedMethodAccessor.invoke", "Accessor0",
     "(Generated(?:Method|(?:Serialization)?Constructor)Accessor)\\d++" CLASS_END, "$1"},
    {"jdk.proxy2.$Proxy17.find", "jdk.proxy.$Proxy.find", "proxy0|$Proxy0",
     "(?<=jdk[./]proxy|\\$Proxy)\\d++" CLASS_END},
    {"Cart.access$100", "Cart.access$", "access$0", "(?<=[.:]access\\$)\\d{3,6}+(?=[.+@ (:]|$)"},
    {"Cart$$EnhancerBySpringCGLIB$$1a2b3c4d.save", "Cart$$EnhancerBySpringCGLIB.save",
     "CGLIB$$|ByGuice$$", "(?<=CGLIB|ByGuice)\\$\\$" HEX "++(?!\\w)"},
    {"Cart$HibernateProxy$Xk3a9.getId", "Cart$HibernateProxy.getId", "Proxy$|Buddy$|Mock$",
     "(?<=\\$HibernateProxy|\\$ByteBuddy|\\$MockitoMock)\\$[A-Za-z0-9]++"},
    /* Clojure numbers every form that it compiles. */
    {"shop.cart$total$fn__123.invoke", "shop.cart$total$fn.invoke", "__0",
     "(?:\\G(?!^)|\\$)[^$;/.]*?\\K__\\d++(?=[$./;: ]|__|$)"},
    {"user$eval4711.invokeStatic", "user$eval.invokeStatic", "$eval0", "(?<=\\$eval)\\d++(?=[$./;])"},
    {"shop.cart/total/fn--123", "shop.cart/total/fn", "--0",
     "(?:\\G(?!^)|/)[^/]*?[\\w?!*]\\K--\\d++(?=[/.]|$)"},

    /* .NET compiles a method again at each tier. */
    {"int32 [Shop] Shop.Cart::Sum(int32)[OptimizedTier1]", "int32 [Shop] Shop.Cart::Sum(int32)", ")[",
     "(?<=\\))\\[(?:Jitted|JIT|Unknown|(?:Optimized|Instrumented|Tier[-\\d])[\\w-]*+)\\]$"},
    {"Shop![QuickJitted]Shop.Cart.Sum(int32)", "Shop!Shop.Cart.Sum(int32)",
     "Jitted]|[PreJIT|[ReadyTo|dTier", " ?\\[" TIER "\\]"},
    {"stub<412> GenerateResolveStub<Shop.Cart>", "stub GenerateResolveStub<Shop.Cart>", "stub<0",
     "(?<=^stub)<\\d++>"},

    /* Rails compiles each template to a method that is named for a hash and an object's id. */
    {"_app_views_carts_show_html_erb___987654321987654321_5200", "_app_views_carts_show_html_erb",
     "__000", "(?<=[^_])__++\\d{6,}+_\\d++\\b"},
    {"__tilt_12340", "__tilt", "__tilt_0", "(?<=__tilt)_\\d++\\b"},

    /* V8 tells perf a prefix and a mark for each tier. */
    {"JS:^ cart.js:14:3", "(anonymous) cart.js:*:3", "JS:|Compile:|Function:|Script:|Eval:",
     "^(?:JS|LazyCompile|(?:Interpreted)?Function|Script|Eval):[~^+*']*+ ", "(anonymous) "},
    {"LazyCompile:~price cart.js:12", "price cart.js", "JS:|Compile:|Function:|Script:|Eval:",
     "^(?:JS|LazyCompile|(?:Interpreted)?Function|Script|Eval):(?:[~^+*']++(?=.)|(?=[^:].* ))"},
    {"LazyCompile:price", "price", "JS:|Compile:", "^(?:JS|LazyCompile):(?=[^:])"},
    {"*price cart.js:12:5", "price cart.js", "js:0|ts:0", "^[~^+*](?=\\S++ \\S+\\.[cm]?[jt]s:\\d)"},
    {"(anonymous:L#12:C#5)", "(anonymous:C#5)", ":L#0", "(?<=^\\(anonymous):L#\\d++"},
    {0},
};

const struct pdb_name_rule pdb_root_rules[] = {
    {"P4330", "process", "P0", "^P" NO_KEY_SIZE "\\d++$", "process"},
    {"java-4711/4712", "java", "-0|-?/",
     "(?<=.)-(?:(?:\\d++|\\?)/\\d++|" NO_KEY_SIZE "\\d{3,7})$"},
    {"java (4711)", "java", "000)|000]", "(?<=\\S) [[(]\\d{3,7}(?:/\\d++)?[])]$"},
    /* perf's name for a thread whose own it missed, and Erlang's for a process. */
    {":4711", "process", ":0|<0.0", "^(?::\\d++|<\\d++\\.\\d++\\.\\d++>)$", "process"},
    {0},
};

const struct pdb_name_rule pdb_path_rules[] = {
    {"https://cdn/app.js?v=3", "https://cdn/app.js", "?", "\\?[^/]*+$"},
    {"/venv/lib/site-packages/rich/text.py", "rich/text.py", "-packages|node_modules",
     "^.*[/\\\\](?:site-packages|dist-packages|node_modules)[/\\\\]"},
    {"/srv/releases/41/shop/cart.py", "shop/cart.py", "0",
     "(?i)^(?:.*[/\\\\])?(?:release|deploy|deployment|build|checkout|revision)s?"
     "[/\\\\_-][rv]?\\d[\\w.-]*+[/\\\\]"},
    {"/ci/run-17/cart.py", "cart.py", "run|job|work|pipe|pr-",
     ABSOLUTE ".*[/\\\\](?:run|job|work(?:space|tree)?|pipeline|pr)s?[/\\\\_@-]?\\d++[/\\\\]"},
    /* A folder that is a commit, a time, a version or a UUID. */
    {"/srv/shop/3f2a9c1/cart.py", "cart.py", "0",
     ABSOLUTE ".*[/\\\\](?:(?!ed25519)(?=[a-f]*+\\d)[0-9a-f]{7,}+|"
     "\\d{4}-?\\d\\d-?\\d\\d[\\dTZ:._-]*+|v?\\d++(?:\\.\\d++){2,}+|" UUID ")[/\\\\]"},
    {"/tmp/tmpk3_x9a1z/cart.py", "cart.py", "tmp|/T/|emp",
     ABSOLUTE ".*[/\\\\](?:tmp|T|_?[Tt]emp)[/\\\\](?:tmp[.\\w]{6}|[^/\\\\]*?\\d{3})[^/\\\\]*+[/\\\\]"},
    {"/nix/store/0c5n8f9kq2vzx7w1m3j4h6g8d9b0a2s4-shop/cart.py", "/nix/store/shop/cart.py", "/nix/",
     "(?<=^/nix/store/)\\w{32}-"},
    {"/gems/rack-2.2.3/lib/rack.rb", "/gems/rack/lib/rack.rb", "0",
     "(?<=\\w)[-@_](?:v?\\d++\\.\\d[\\w.+-]{0,64}+|(?!ed25519)(?=[a-f]*+\\d)[0-9a-f]{7,}+)"
     "(?=[/\\\\])"},
    {"dist/main.3f2a9c1b.js", "dist/main.js", "js", "[.-](?=[a-f]*+\\d)[0-9a-f]{8,}+(?=[.a-z]*+$)"},
    {0},
};

const struct pdb_name_rule pdb_place_rules[] = {
    /* Its column tells it from others, and an edit above it does not move that. */
    {"(anonymous) cart.js:12:5", "(anonymous) cart.js:*:5", "anon",
     "^" ANONYMOUS " \\(?(.*?)(:\\d++|:\\*)(?::\\d++)?\\)?$", ":*"},
    {"./cart.js:(anonymous):22", "./cart.js:(anonymous):*", ":(anonymous):",
     "^(.*):\\(anonymous\\)(:\\d++|:\\*)$", ":*"},
    /* py-spy */
    {"split (/srv/releases/41/text.py:1090)", "split (text.py)", "0)",
     "^(?>.*? \\()(.+?)" LINE "\\)$"},
    {"split (/srv/releases/41/text.py)", "split (text.py)", 
     ".py)|.pyx)|.rb)|js)|.ts)|sx)|.php)|.lua)|.c)|.cc)|.cpp)|.go)|.rs)",
     "^(?>.*? \\()(.+\\.\\w++)()\\)$"},
    /* Python under perf */
    {"py::split:/srv/releases/41/text.py", "py::split:text.py", "py::", "^py::[^:]++:(.+)()$"},
    /* Austin, and Pyroscope's agent for Node */
    {"/app/text.py:split:1090", "/app/text.py:split", ".py:|js:|.ts:|<frozen |<string>:|<stdin>:",
     "^((?:\\w:)?[^:]+?\\.(?:py|[cm]?js|ts)|<[^<>]++>):[^:\\d][^:]*+" LINE "?$"},
    /* Pyroscope's agents for Python and Ruby */
    {"text.py:1090 - split", "text.py - split", "0 - ", "^([^:]+?\\.\\w++)(:\\d++) - "},
    /* Ruby's backtraces, and cProfile's converters */
    {"cart.py:12(total)", "cart.py(total)", ".py:0|.rb:0",
     "^((?:\\w:)?[^: ]+?\\.(?:py|rb))(:\\d++)(?:\\(|:[^\\d])"},
    /* rbspy */
    {"each - lib/cart.rb:12", "each - lib/cart.rb", " - ",
     "^(?>.*? - )(.+?\\.\\w++|[^:\\s]++(?=:))" LINE "?$"},
    /* jstack */
    {"shop.Cart.total(Cart.java:12)", "shop.Cart.total(Cart.java)", "0)",
     "^[^\\s(]++\\(([\\w$]++\\.\\w++)" LINE "\\)$"},
    /* V8 under perf, and stackcollapse-perf.pl --context */
    {"price /app/cart.js:14:3", "price /app/cart.js", ":0",
     "^.*\\S (?=node:|[^\\s./]*+[./])(\\S+?)" LINE "$"},
    {"price:cart.c:14", "price:cart.c", ":0", "^.*[^:]:([^:\\s]+?\\.\\w++)" LINE "$"},
    {"price [cart.js:14]", "price [cart.js]", "0]|@", "^[^[@]++[[@]([^:\\s]+?\\.\\w++)" LINE "\\]?$"},
    /* A place with no function, as LuaJIT gives: the line is all that tells it from others. */
    {"/srv/releases/41/cart.lua:12", "cart.lua:12", ":0",
     "^([^A-Z][^:\\s]*\\.(?:lua|py|rb|[cm]?js|ts|php|cpp|rs)):\\d++()$"},
    /* async-profiler's converter, and others that add a line to a qualified name */
    {"acme/Cart.total:12", "acme/Cart.total", ":0",
     "^()(?=[A-Za-z_$<][^\\s:]*?(?:::|[.#(])[^\\d]).*[^:](?<!:\\d)(:\\d++)$"},
    {0},
};
/* clang-format on */
