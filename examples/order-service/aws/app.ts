import { App } from "aws-cdk-lib";
import { OrderServiceStack } from "./stack.ts";

new OrderServiceStack(new App(), "OrderService");
