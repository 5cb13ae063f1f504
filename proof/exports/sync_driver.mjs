// Calls `syncItem` of a TypeScript backfill script with the JSON arguments on each line of standard input.
import { createInterface } from 'node:readline';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';

const [script, service, endpoint, names] = process.argv.slice(2);
const { syncItem } = await import(script);
const client = service === 's3' ? new S3({ endpoint, forcePathStyle: true }) : new DynamoDB({ endpoint });
for await (const line of createInterface({ input: process.stdin })) {
  const [store, key, previous] = JSON.parse(line);
  await syncItem({ client, names: JSON.parse(names) }, store, key, previous ?? undefined);
  console.log('ok');
}
