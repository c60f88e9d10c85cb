// What the address asks for: ?bug=NAME or ?bug=ONE,ANOTHER turns on bugs, and ?crate adds a harmless crate.

const query = new URLSearchParams(location.search);

export const bugs = new Set(query.getAll("bug").flatMap((names) => names.split(",")));
export const hasCrate = query.has("crate");
