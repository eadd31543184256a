#pragma once
#include "agent/hive/transport.h"

/* Thrift's SASL transport, with the PLAIN mechanism. Owns `socket`, even if it fails. */
HiveTransport *hive_sasl_open(Socket *socket, const HiveLogin *login, Cancel *cancel, GError **error);
