export async function transaction(pool, work) {
  const connection = await pool.acquire();
  await connection.query('BEGIN');
  try {
    const result = await work(connection);
    await connection.query('COMMIT');
    pool.release(connection);
    return result;
  } catch (error) {
    await connection.query('ROLLBACK');
    pool.release(connection);
    throw error;
  }
}
