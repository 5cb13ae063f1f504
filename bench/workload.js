// The dataset and keys on which keyheat and DuckDB-Wasm are benchmarked.

/** Each key as a template and as SQL. */
export const KEYS = {
  'few values': { template: '{status}', sql: 'status' },
  'skewed id': { template: '{user_id}', sql: 'user_id' },
  composite: { template: '{status}#{user_id}', sql: "status || '#' || user_id" },
  unique: { template: 'ORDER#{order_id}', sql: "'ORDER#' || order_id" },
  'time bucket': { template: '{ts | hour}', sql: "strftime(ts, '%Y-%m-%d-%H')" },
  sharded: {
    template: '{ts | day}#{order_id | shard(10)}',
    sql: "strftime(ts, '%Y-%m-%d') || '#' || (hash(order_id) % 10)::varchar",
  },
  md5: { template: '{order_id | md5}', sql: 'md5(order_id)' },
  sha256: { template: '{order_id | sha256 | first(4)}', sql: 'left(sha256(order_id), 4)' },
  iso: { template: '{ts | iso}', sql: "strftime(ts, '%Y-%m-%dT%H:%M:%S.%gZ')" },
};

const HOURLY_RATES = Array.from({ length: 25 }, (_, hour) => `['${hour}h', ${Math.round(3500 - 2500 * Math.cos((hour * Math.PI) / 12))}]`);
/** The value of an access pattern's `rate`, followed by its `repeat`. */
export const DAILY_CYCLE = `[${HOURLY_RATES}]\nrepeat = '1d'`;

/**
 * Returns `rowCount` orders as CSV, two seconds apart, with a heavily skewed `user_id`.
 * @param {number} rowCount
 */
export function generateOrdersCsv(rowCount) {
  const getRandomInt = (/** @type {number} */ limit) => Math.floor(Math.random() * limit);
  const getRandomHex = () => getRandomInt(2 ** 32).toString(16).padStart(8, '0');
  const formatRow = (/** @type {unknown} */ _, /** @type {number} */ index) => {
    const user = String(Math.floor((Math.random() ** 3 * rowCount) / 10)).padStart(6, '0');
    const time = new Date(Date.UTC(2026, 0) + 2000 * index).toISOString().slice(0, 19);
    return `${getRandomHex()}${getRandomHex()},user_${user},${['PENDING', 'PAID', 'SHIPPED', 'FAILED'][getRandomInt(4)]},${time},${200 + getRandomInt(2801)}\n`;
  };
  return `order_id,user_id,status,ts,bytes\n${Array.from({ length: rowCount }, formatRow).join('')}`;
}

/** @param {number[]} values */
export const computeMedian = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];
