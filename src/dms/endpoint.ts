export interface Endpoint {
  arn: string;
  name: string;
  /** One name for each family: Aurora MySQL and MariaDB are `mysql`. Unknown engines keep DMS's name. */
  engine: string;
  server?: string;
  port?: number;
  database?: string;
}

export interface Endpoints {
  source: Endpoint;
  target: Endpoint;
}

const families: Record<string, string> = {
  aurora: 'mysql',
  'aurora-mysql': 'mysql',
  'aurora-serverless': 'mysql',
  mariadb: 'mysql',
  'aurora-postgresql': 'postgres',
  'aurora-postgresql-serverless': 'postgres',
  azuredb: 'sqlserver',
  docdb: 'documentdb',
  'redshift-serverless': 'redshift',
  elasticsearch: 'opensearch',
};

export const engineFamily = (engineName: string): string =>
  families[engineName.toLowerCase()] ?? engineName.toLowerCase();

/** Teams often make one endpoint for each task, so two ARNs can name the same database. */
export const sameDatabase = (a: Endpoint, b: Endpoint): boolean =>
  a.arn === b.arn ||
  (a.server !== undefined &&
    a.server.toLowerCase() === b.server?.toLowerCase() &&
    a.port === b.port &&
    // A MySQL endpoint reaches every database on its server.
    (a.engine === 'mysql' || a.database === b.database));
