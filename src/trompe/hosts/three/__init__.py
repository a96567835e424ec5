"""three.js: the runtime that draws impostors there, and a site that shows one."""
