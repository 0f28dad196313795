// report/html/script/digits.js: reads the lists of numbers that data_timeline.c writes as text.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const GOES_ON = 32;

/** @type {(text: string) => () => number} Gives each signed Base64 VLQ in turn. */
export function numberReader(text) {
    const values = new Uint8Array(128);
    for (let value = 0; value < DIGITS.length; value++) values[DIGITS.charCodeAt(value)] = value;
    let at = 0;
    return () => {
        let digit = values[text.charCodeAt(at++)];
        const sign = digit & 1 ? -1 : 1;
        let sum = (digit % GOES_ON) >> 1;
        for (let scale = GOES_ON / 2; digit >= GOES_ON; scale *= GOES_ON) {
            digit = values[text.charCodeAt(at++)];
            sum += (digit % GOES_ON) * scale;
        }
        return sign * sum;
    };
}
