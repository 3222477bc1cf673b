// What the user has chosen to see. It lives in the address, so that a reload or a link keeps it.

const parameters = new URLSearchParams(location.hash.slice(1));

export const view = {
  get: (key) => parameters.get(key),

  set(changes) {
    for (const [key, value] of Object.entries(changes)) {
      if (value) parameters.set(key, value);
      else parameters.delete(key);
    }
    history.replaceState(null, "", `#${parameters}`);
  },
};
