/** @internal A cache that is over its limit is cut to this share of it, so that the next files find room. */
export const ROOM_SHARE = 7 / 8;
